import type { Cursor } from '../../memory/sessions-read.ts'
import type { SessionHeader } from '../../opencode/session.ts'
import type { Excerpt, Store } from '../../opencode/store.ts'
import { type Conversation, resumeTime, splitTurns } from '../../opencode/turns.ts'

export interface SessionRead extends Conversation {
  header: SessionHeader
  /** 0 if the whole session was read. */
  from: number
  cursor: Cursor
  fault: string | undefined
}

/** Reads on from the cursor, or from the start if anything before the cursor may have changed. */
export function readSession(
  store: Store,
  id: string,
  cursor: Cursor | null,
  withOutput: boolean,
): SessionRead | undefined {
  const rest =
    cursor?.time &&
    store.read(id, cursor.time, withOutput, (excerpt) => continues(excerpt, cursor) && digest(excerpt, cursor.time))
  return rest || store.read(id, 0, withOutput, (excerpt) => digest(excerpt, 0))
}

function continues({ shape, messages, countBefore }: Excerpt, cursor: Cursor): boolean {
  const ids = new Set(messages.map((message) => message.id))
  return (
    shape === cursor.shape &&
    countBefore?.(cursor.time) === cursor.rowsBefore &&
    messages.some((message) => message.kind === 'prompt' && message.created === cursor.time) &&
    messages.every((message) => !('parent' in message) || !message.parent || ids.has(message.parent))
  )
}

function digest({ header, messages, shape, copies, countBefore }: Excerpt, from: number): SessionRead {
  const { turns, due } = splitTurns(messages, header.updated, Date.now())
  // An undo mark has no effect on a reading that starts after it.
  const time = countBefore && !messages.some((message) => message.undone) ? resumeTime(turns) : 0
  const cursor = { time, rowsBefore: countBefore?.(time) ?? 0, shape, copies }
  return { header, turns, due, from, cursor, fault: messages.find((message) => message.fault)?.fault }
}
