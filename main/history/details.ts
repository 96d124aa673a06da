import type { MessageInfo, PartInfo } from '../../shared/api/history.ts'
import type { Scope } from '../../shared/api/usage.ts'
import type { Context } from '../engine/context.ts'
import type { FoundSession } from '../memory/find-session.ts'
import { columnOf } from '../memory/search-index.ts'
import { turnsOfSession } from '../memory/turns.ts'
import type { Message, ToolCall } from '../opencode/message.ts'
import { cleanText } from '../opencode/steps.ts'
import { loadRedactor, type Redact } from '../redact/index.ts'
import { withConversations } from './conversation.ts'
import type { StoredPart } from './stored-parts.ts'

interface Selection extends Pick<Scope, 'db' | 'channel' | 'since' | 'before'> {
  role?: string
  offset: number
  limit: number
}

/** A message whose parts have yet to be read and redacted. */
export interface Detail extends Omit<MessageInfo, 'parts' | 'text'> {
  parts: () => StoredPart[]
}

/** From the stores; or, for a session that was deleted or is on a server, as much as the memory has of it. */
export function withDetails<Result>(
  context: Context,
  session: FoundSession,
  scope: Pick<Scope, 'db' | 'channel'>,
  work: (details: Detail[]) => Result,
): Result {
  return withConversations(context, scope, (read) => {
    const stored = read(session).map(({ message, parts }) => ({ ...describe(message), parts }))
    return work(stored.length ? stored : remembered(context, session))
  })
}

export async function messagesOf(context: Context, session: FoundSession, wanted: Selection): Promise<MessageInfo[]> {
  const redact = await loadRedactor()
  return withDetails(context, session, wanted, (details) =>
    select(details, wanted)
      .slice(wanted.offset, wanted.offset + wanted.limit)
      .map((detail) => {
        const parts = detail.parts()
        const said = parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n\n')
        return { ...detail, parts: parts.map((part) => part.type), text: cleanText(said, redact) }
      }),
  )
}

export async function partsOf(
  context: Context,
  session: FoundSession,
  wanted: Selection & { type?: string; message?: string },
): Promise<PartInfo[]> {
  const redact = await loadRedactor()
  const type = wanted.type?.trim().toLowerCase()
  const fits = (part: StoredPart) => (type ? part.type === type : !part.type.startsWith('step-'))
  return withDetails(context, session, wanted, (details) => {
    const found: PartInfo[] = []
    let skipped = 0
    for (const { id, role, time, parts } of select(details, wanted)) {
      if (found.length >= wanted.limit) break
      if (!id.startsWith(wanted.message?.trim() ?? '')) continue
      for (const part of parts().filter(fits)) {
        if (skipped++ < wanted.offset) continue
        const call = part.call && callOf(part.call, redact)
        found.push({ message: id, role, time, type: part.type, ...call, text: cleanText(part.text, redact) })
      }
    }
    return found.slice(0, wanted.limit)
  })
}

export function statusOf({ running, error, exit }: ToolCall): string {
  if (running) return 'running'
  if (error) return 'error'
  return typeof exit === 'number' && exit ? `exit ${exit}` : 'completed'
}

function callOf(call: ToolCall, redact: Redact): Pick<PartInfo, 'tool' | 'status' | 'input'> {
  // Each string first, as escaping hides the shape of a secret; then the whole, as a key may be what marks one.
  const json = JSON.stringify(call.input, (_, value: unknown) => (typeof value === 'string' ? redact(value) : value))
  return { tool: call.name, status: statusOf(call), input: cleanText(json, redact) }
}

function select(details: Detail[], { role, since = 0, before = Infinity }: Selection): Detail[] {
  return details.filter(
    (detail) => detail.role === (role ?? detail.role) && detail.time >= since && detail.time < before,
  )
}

const UNPAID = { model: null, cost: null, tokens: null, error: null }

function describe(message: Message): Omit<Detail, 'parts'> {
  const { id, created: time, fault = null } = message
  if (!('spending' in message)) {
    return { id, role: message.kind === 'prompt' ? 'user' : 'system', time, ...UNPAID, error: fault }
  }
  const { cost, ...tokens } = message.spending
  const error = message.failure ? (message.failure.aborted ? 'aborted' : 'failed') : fault
  return { id, role: 'assistant', time, model: message.model || null, cost, tokens, error }
}

function remembered({ memory }: Context, session: FoundSession): Detail[] {
  return turnsOfSession(memory, session.id).flatMap((turn) =>
    turn.steps.map((step, at): Detail => {
      const base = { id: `${turn.key}:${at}`, time: at ? turn.ended : turn.created, ...UNPAID }
      const role = columnOf(step) === 'prompt' ? 'user' : 'assistant'
      if (step.kind !== 'tool') return { ...base, role, parts: () => [{ type: 'text', text: step.text }] }
      const { tool: name, target, outcome: error = '', output = '' } = step
      const call = { name, running: false, input: { target }, output, error, exit: undefined, answers: undefined }
      return { ...base, role, parts: () => [{ type: 'tool', text: error || output, call }] }
    }),
  )
}
