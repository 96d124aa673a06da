import { messageOf } from '../../../shared/errors.ts'
import type { Cursor } from '../../memory/sessions-read.ts'
import { RESULT, resultCode } from '../../memory/sqlite.ts'
import { fields } from '../../opencode/json.ts'
import type { SessionHeader } from '../../opencode/session.ts'
import { BeingWritten, type Excerpt, type Store, UnknownFormat } from '../../opencode/store.ts'
import { resumeTime, splitTurns } from '../../opencode/turns.ts'
import type { Redact } from '../../redact/index.ts'
import { type Findings, prepare, type Terms } from './prepare.ts'

export interface Job extends Terms {
  id: string
  cursor: Cursor | null
}

/** Like a job, it is plain data, so that it can pass between threads. */
export type JobResult =
  | { kind: 'read'; header: SessionHeader; findings: Findings; cursor: Cursor }
  | { kind: 'unreadable'; fault: string }
  | { kind: 'gone' | 'later' }

/** Reads on from the cursor, or from the start if anything before the cursor may have changed. */
export function readSession(store: Store, job: Job, redact: Redact): JobResult {
  const { id, cursor, includeToolOutput } = job
  const readFrom = (from: number) =>
    store.read(id, from, includeToolOutput, (excerpt) =>
      cursor && from && !continues(excerpt, cursor) ? undefined : digest(excerpt, from),
    )
  try {
    const found = (cursor?.time && readFrom(cursor.time)) || readFrom(0)
    if (!found) return { kind: 'gone' }
    return { kind: 'read', header: found.header, cursor: found.cursor, findings: prepare(found, job, redact) }
  } catch (error) {
    return setback(error)
  }
}

/** What an error means for one session. One that concerns the whole store is thrown on. */
export function setback(error: unknown): JobResult {
  const { code, syscall } = fields(error)
  if (error instanceof BeingWritten || code === 'ENOENT') return { kind: 'later' }
  const ofDatabase = (resultCode(error) ?? RESULT.corrupt) !== RESULT.corrupt
  if (ofDatabase || syscall || error instanceof UnknownFormat) throw error
  return { kind: 'unreadable', fault: messageOf(error) }
}

function continues({ shape, tables, messages, countBefore }: Excerpt, cursor: Cursor): boolean {
  const ids = new Set(messages.map((message) => message.id))
  return (
    shape === cursor.shape &&
    tables === cursor.tables &&
    countBefore?.(cursor.time) === cursor.rowsBefore &&
    messages.some((message) => message.kind === 'prompt' && message.created === cursor.time) &&
    messages.every((message) => !('parent' in message) || !message.parent || ids.has(message.parent))
  )
}

function digest({ header, messages, shape, tables, countBefore }: Excerpt, from: number) {
  const conversation = splitTurns(messages, header.updated, Date.now())
  // An undo mark has no effect on a reading that starts after it.
  const time = countBefore && !messages.some((message) => message.undone) ? resumeTime(conversation.turns) : 0
  const cursor: Cursor = { time, rowsBefore: countBefore?.(time) ?? 0, shape, tables }
  return { ...conversation, header, messages, from, cursor }
}
