import type { Turn } from '../../../shared/turn.ts'
import type { ModelCall } from '../../memory/calls.ts'
import { finishTurn, type Wording } from '../../opencode/steps.ts'
import { type RawTurn, toolCalls } from '../../opencode/turns.ts'

/** What one reading found of a session's turns, redacted and ready to be written. */
export interface Findings {
  /** Turns created before this time were not looked at. */
  from: number
  finished: Turn[]
  /** The keys of the turns that the session holds, open ones included. */
  held: Set<string>
  undone: Set<string>
  calls: ModelCall[]
  /** With an unreadable row among them, a turn that is missing may still be there. */
  complete: boolean
}

export function prepareTurns(turns: RawTurn[], wording: Wording): Omit<Findings, 'from' | 'complete'> {
  const live = turns.filter((turn) => !turn.prompt.undone)
  const finished = live.filter((turn) => turn.outcome).map((turn) => finishTurn(turn, wording))
  return {
    finished: finished.filter((turn) => turn.steps.length),
    held: new Set(live.map((turn) => turn.key)),
    undone: new Set(turns.filter((turn) => turn.prompt.undone).map((turn) => turn.key)),
    calls: turns.flatMap(paidCalls),
  }
}

function paidCalls({ key, prompt, calls }: RawTurn): ModelCall[] {
  if (prompt.via === 'shell') return []
  return calls
    .map((call) => ({
      created: call.created,
      turnKey: key,
      model: call.model,
      duration: call.completed ? Math.max(call.completed - call.created, 0) : null,
      tools: toolCalls(call).map((tool) => tool.name.toWellFormed()),
      ...call.spending,
    }))
    .filter((call) => call.input + call.output + call.cacheRead + call.cacheWrite + call.cost + call.tools.length > 0)
}
