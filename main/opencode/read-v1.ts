import type { Sqlite } from '../memory/sqlite.ts'
import { type Fields, fields } from './json.ts'
import { lostPrompt, type Message, MOST_PART_BYTES, NOT_JSON, tooLarge, unreadable } from './message.ts'
import { messageV1 } from './normalise-v1.ts'

/** Only the diffs that OpenCode attaches to a user's message make one this large, and nothing else in it is needed. */
const MOST_MESSAGE_BYTES = 2 ** 20

// octet_length() does not load a value. Fields are picked in SQL, so that tool output and diffs never reach JavaScript.
const partFields = (output: string) => `
  CASE
    WHEN octet_length(p.data) > ${MOST_PART_BYTES} THEN '"large"'
    WHEN octet_length(p.data) < 1000 AND p.data GLOB '{"type":"step-*'
      THEN iif(p.data GLOB '{"type":"step-start"*', '["step-start"]', NULL)
    WHEN NOT json_valid(p.data) THEN '"invalid"'
    WHEN p.data ->> 'type' = 'tool' THEN json_extract(p.data, '$.type', '$.tool', '$.state.status', '$.state.input',
      '$.state.error', '$.state.metadata.exit', '$.state.metadata.answers', ${output})
    WHEN p.data ->> 'type' = 'reasoning' THEN NULL
    ELSE json_extract(p.data, '$.type', '$.text', '$.synthetic', '$.ignored', '$.prompt', '$.filename', '$.source.type')
  END`

const query = (output: string) => `
  SELECT m.id, m.time_created,
    CASE
      WHEN octet_length(m.data) > ${MOST_MESSAGE_BYTES} THEN '"large"'
      WHEN NOT json_valid(m.data) THEN '"invalid"'
      ELSE json_extract(m.data, '$.role', '$.time', '$.parentID', '$.providerID', '$.modelID', '$.finish',
        '$.error.name', '$.cost', '$.tokens', iif(json_type(m.data, '$.summary') = 'true', '$.summary', '$.none'))
    END,
    (SELECT group_concat(picked) FROM
      (SELECT ${partFields(output)} AS picked FROM part p WHERE p.message_id = m.id ORDER BY p.id))
  FROM message m WHERE m.session_id = ? AND m.time_created >= ? ORDER BY m.time_created, m.id`

const WITH_OUTPUT = query("'$.state.output'")
const WITHOUT_OUTPUT = query("iif(p.data ->> 'tool' = 'task', '$.state.output', '$.none')")

type Picked = unknown[] | 'large' | 'invalid'

/** A session's messages from the `message` and `part` tables. */
export function readV1(db: Sqlite, session: string, from: number, withOutput: boolean): Message[] {
  const rows = db.tuples<[string, number, string, string | null]>(
    withOutput ? WITH_OUTPUT : WITHOUT_OUTPUT,
    session,
    from,
  )
  return rows.map(([id, created, info, parts]) => {
    const picked = JSON.parse(`[${parts ?? ''}]`) as Picked[]
    return assembleV1(
      id,
      created,
      infoOf(JSON.parse(info) as Picked),
      picked.map((part) => partOf(part)),
    )
  })
}

const ASSISTANT_PARTS = new Set<unknown>(['step-start', 'tool'])

export type Loaded = Fields | 'large' | 'invalid'

/** Makes the most of a message that could not all be loaded. Its parts show who wrote it. */
export function assembleV1(id: string, created: number, info: Loaded, parts: Loaded[]): Message {
  const lost = [info === 'large' ? {} : info, ...parts].find((each) => typeof each === 'string')
  const cause = lost === 'large' ? tooLarge(MOST_PART_BYTES) : NOT_JSON
  if (typeof info === 'string' && parts.some((part) => ASSISTANT_PARTS.has(fields(part).type))) {
    return unreadable(id, created, info === 'large' ? 'is too large' : cause)
  }
  const message = messageV1(typeof info === 'string' ? { id, role: 'user', time: { created } } : { ...info, id }, parts)
  if (!lost) return message
  const fault = `${info === 'invalid' ? '' : 'a part of '}message ${id} ${cause}`
  return message.kind === 'aside' && info !== 'invalid' ? lostPrompt(id, created, cause) : { ...message, fault }
}

function infoOf(picked: Picked): Loaded {
  if (typeof picked === 'string') return picked
  const [role, time, parentID, providerID, modelID, finish, name, cost, tokens, summary] = picked
  return { role, time, parentID, providerID, modelID, finish, error: name && { name }, cost, tokens, summary }
}

function partOf(picked: Picked): Loaded {
  if (typeof picked === 'string') return picked
  if (picked[0] !== 'tool') {
    const [type, text, synthetic, ignored, prompt, filename, source] = picked
    return { type, text, synthetic, ignored, prompt, filename, source }
  }
  const [type, tool, status, input, error, exit, answers, output] = picked
  return { type, tool, state: { status, input, error, output, metadata: { exit, answers } } }
}
