import type { Turn } from '../../../shared/turn.ts'
import { type ModelCall, packCalls, type PackedCalls } from '../../memory/calls.ts'
import type { Message } from '../../opencode/message.ts'
import type { SessionHeader } from '../../opencode/session.ts'
import { finishTurn, oneLine } from '../../opencode/steps.ts'
import { type Conversation, type RawTurn, toolCalls } from '../../opencode/turns.ts'
import type { Redact } from '../../redact/index.ts'

const LONGEST_TITLE = 500

/** What the settings and the project say about how a session is read. */
export interface Terms {
  includeToolOutput: boolean
  directory: string
  forgottenAt: number
}

/** What one reading found of a session, redacted and ready to be written. */
export interface Findings {
  title: string
  /** Turns created before this time were not looked at. */
  from: number
  finished: Turn[]
  /** The keys of the turns that the session holds, open ones included. */
  held: Set<string>
  undone: Set<string>
  calls: PackedCalls
  due: number | null
  /** Why a row could not be read. A turn that is missing may then still be there. */
  fault: string | null
}

export function prepare(
  read: Conversation & { header: SessionHeader; messages: Message[]; from: number },
  terms: Terms,
  redact: Redact,
): Findings {
  const turns = read.turns.filter((turn) => turn.prompt.created > terms.forgottenAt)
  const live = turns.filter((turn) => !turn.prompt.undone)
  const wording = { ...terms, redact }
  const finished = live.filter((turn) => turn.outcome).map((turn) => finishTurn(turn, wording))
  return {
    title: oneLine(read.header.title, redact, LONGEST_TITLE),
    from: read.from,
    finished: finished.filter((turn) => turn.steps.length),
    held: new Set(live.map((turn) => turn.key)),
    undone: new Set(turns.filter((turn) => turn.prompt.undone).map((turn) => turn.key)),
    calls: packCalls(turns.flatMap(paidCalls)),
    due: read.due,
    fault: read.messages.find((message) => message.fault)?.fault ?? null,
  }
}

function paidCalls({ key, prompt, calls }: RawTurn): ModelCall[] {
  if (prompt.via === 'shell') return []
  // A call is known by its turn and its time, so two in one millisecond are moved apart.
  let previous = 0
  return calls
    .map((call) => ({
      created: (previous = Math.max(call.created, previous + 1)),
      turnKey: key,
      model: call.model,
      duration: call.completed ? Math.max(call.completed - call.created, 0) : null,
      tools: toolCalls(call).map((tool) => tool.name.toWellFormed()),
      spending: call.spending,
    }))
    .filter(({ tools, spending }) => tools.length || Object.values(spending).some(Boolean))
}
