/**
 * What an event means to us. `finished` may have ended a turn; `changed` is about the session itself, such as its
 * title; `writing` is a message or part being stored.
 */
export interface Hint {
  session: string
  kind: 'busy' | 'idle' | 'finished' | 'changed' | 'writing' | 'deleted'
}

interface Fields {
  sessionID?: unknown
  status?: { type?: unknown }
  part?: { sessionID?: unknown }
  info?: { id?: unknown; sessionID?: unknown; finish?: unknown; time?: { completed?: unknown } }
}
interface Frame {
  type?: unknown
  /** `/global/event` wraps each event. */
  payload?: Frame
  /** 1.x has `properties` where 2.x has `data`. */
  properties?: Fields
  data?: Fields
}

const KINDS = new Map<unknown, Hint['kind']>([
  ['session.idle', 'idle'],
  ['session.created', 'changed'],
  ['session.updated', 'changed'],
  ['session.deleted', 'deleted'],
  ['message.removed', 'changed'],
  ['message.part.updated', 'writing'],
  // A 1.x session that is driven through /api has no status.
  ['session.next.step.ended', 'finished'],
  ['session.next.step.failed', 'finished'],
  // 2.x
  ['session.execution.started', 'busy'],
  ['session.execution.succeeded', 'idle'],
  ['session.execution.failed', 'idle'],
  ['session.execution.interrupted', 'idle'],
  ['session.shell.ended', 'finished'],
  ['session.forked', 'changed'],
  ['session.renamed', 'changed'],
  ['session.moved', 'changed'],
  ['session.archived', 'changed'],
  ['session.unarchived', 'changed'],
  ['session.revert.staged', 'changed'],
  ['session.revert.cleared', 'changed'],
  ['session.revert.committed', 'changed'],
])

/** Reads one frame of any version's stream. A malformed frame throws a SyntaxError; an unknown one means nothing. */
export function hintOf(data: string): Hint | undefined {
  const frame = JSON.parse(data) as Frame | null
  const event = frame?.payload ?? frame
  const fields = event?.properties ?? event?.data
  const session = fields?.sessionID ?? fields?.part?.sessionID ?? fields?.info?.sessionID ?? fields?.info?.id
  if (typeof session !== 'string') return undefined
  const kind = kindOf(event!.type, fields!)
  return kind && { session, kind }
}

function kindOf(type: unknown, { status, info }: Fields): Hint['kind'] | undefined {
  if (type === 'session.status') return status?.type === 'idle' ? 'idle' : 'busy'
  if (type !== 'message.updated') return KINDS.get(type)
  // An abort or an error is stored after its idle, and a turn with another queued behind it gets no idle at all.
  return info?.time?.completed && info.finish !== 'tool-calls' ? 'finished' : 'writing'
}
