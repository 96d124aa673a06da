import type { Sqlite } from '../memory/sqlite.ts'
import { fields, parseOrUndefined } from './json.ts'
import { lostPrompt, type Message, MOST_ROW_BYTES, NOT_JSON, tooLarge, unreadable } from './message.ts'
import { messagesV2 } from './normalise-v2.ts'

/** Rows hold whole tool outputs, so a long session is loaded a page at a time. */
const PAGE = 50

/** A session's messages from `session_message`, which both 2.x and the `/api` routes of 1.x write. */
export function readV2(db: Sqlite, session: string, from: number): Message[] {
  const messages: Message[] = []
  const first = db.value<number | null>(
    'SELECT min(+seq) FROM session_message WHERE session_id = ? AND time_created >= ?',
    session,
    from,
  )
  for (let next = first ?? undefined; next !== undefined;) {
    const rows = db.tuples<[number, string, string, number, string | null]>(
      `SELECT seq, id, type, time_created, iif(octet_length(data) > ${MOST_ROW_BYTES}, NULL, CAST(data AS TEXT))
       FROM session_message WHERE session_id = ? AND seq >= ? AND +time_created >= ? ORDER BY seq LIMIT ${PAGE}`,
      session,
      next,
      from,
    )
    for (const [, id, type, created, data] of rows) messages.push(...rowMessages(id, type, created, data))
    next = rows.length < PAGE ? undefined : rows.at(-1)![0] + 1
  }
  return messages
}

function rowMessages(id: string, type: string, created: number, data: string | null): Message[] {
  const row = data === null ? undefined : parseOrUndefined(data)
  if (row) return messagesV2({ ...fields(row), id, type })
  const cause = data === null ? tooLarge(MOST_ROW_BYTES) : NOT_JSON
  return [type === 'user' ? lostPrompt(id, created, cause) : unreadable(id, created, cause)]
}
