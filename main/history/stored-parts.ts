import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Sqlite } from '../memory/sqlite.ts'
import { statOf } from '../opencode/folders.ts'
import { type Fields, fields, list, parseOrUndefined, text } from '../opencode/json.ts'
import { MOST_ROW_BYTES, type ToolCall } from '../opencode/message.ts'
import { contentOf as contentV1 } from '../opencode/normalise-v1.ts'
import { contentOf as contentV2, shellCall } from '../opencode/normalise-v2.ts'
import { namesIn, openDatabase, type StoreFile } from '../opencode/stores.ts'

/** A part as it is stored, with what turns leave out: reasoning, tool output, patches. Not yet redacted. */
export interface StoredPart {
  type: string
  text: string
  call?: ToolCall
}

/** Spellings of each word that must be in a row. */
export type Needles = string[][]

export interface PartReader {
  partsOf(messageId: string): StoredPart[]
  /** A quick look at the raw rows: the messages that may hold all the words. Undefined where any may. */
  mayHold(sessionId: string, needles: Needles): Set<string> | undefined
  close(): void
}

const DATA = `iif(octet_length(data) > ${MOST_ROW_BYTES}, NULL, CAST(data AS TEXT))`
const UNREADABLE: StoredPart = { type: 'unreadable', text: '[This part is too large, or is not valid JSON.]' }

export function openParts({ kind, path }: StoreFile): PartReader {
  return kind === 'legacy' ? legacyParts(path) : databaseParts(openDatabase(path))
}

function legacyParts(root: string): PartReader {
  const load = (file: string) => ((statOf(file)?.size ?? Infinity) > MOST_ROW_BYTES ? null : readFileSync(file, 'utf8'))
  return {
    partsOf: (id) => namesIn(join(root, 'part', id)).map((name) => partV1(load(join(root, 'part', id, name)))),
    mayHold: () => undefined,
    close() {},
  }
}

function databaseParts(db: Sqlite): PartReader {
  const tables = db.tuples<[string]>("SELECT name FROM sqlite_schema WHERE name IN ('part', 'session_message')").flat()
  const rows = (table: string, sql: string, ...values: string[]) =>
    tables.includes(table) ? db.tuples<[string, string | null]>(sql, ...values) : []
  return {
    partsOf(id) {
      const parts = rows('part', `SELECT id, ${DATA} FROM part WHERE message_id = ? ORDER BY id`, id)
      if (parts.length) return parts.map(([, json]) => partV1(json))
      // One 2.x row can stand for two messages, the second named `<id>:<what>`.
      const [rowId, second] = id.split(':')
      const [row] = rows('session_message', `SELECT type, ${DATA} FROM session_message WHERE id = ?`, rowId!)
      return row ? partsV2(row[0], row[1], second !== undefined) : []
    },
    mayHold(sessionId, needles) {
      const holds = needles.map((spellings) => ` AND (${spellings.map(() => 'data LIKE ?').join(' OR ')})`).join('')
      const where = `session_id = ? AND iif(octet_length(data) <= ${MOST_ROW_BYTES}, true${holds}, false)`
      const values = [sessionId, ...needles.flat().map((needle) => `%${needle}%`)]
      const found = [
        ...rows('part', `SELECT message_id FROM part WHERE ${where}`, ...values),
        ...rows('session_message', `SELECT id FROM session_message WHERE ${where}`, ...values),
      ]
      return new Set(found.flatMap(([id]) => [id, `${id}:result`]))
    },
    close: () => db.close(),
  }
}

function partV1(json: string | null): StoredPart {
  const part = fields(parseOrUndefined(json ?? ''))
  const type = text(part.type)
  if (!type) return UNREADABLE
  if (type === 'tool') return toolPart(contentV1(part))
  if (type === 'patch') return { type, text: list(part.files).map(text).join('\n') }
  const said = [part.text, part.filename, part.prompt, part.name, part.reason].map(text).find(Boolean) ?? ''
  return { type: part.synthetic || part.ignored ? 'synthetic' : type, text: said }
}

function partsV2(type: string, json: string | null, second: boolean): StoredPart[] {
  const parsed = parseOrUndefined(json ?? '')
  if (!parsed) return [UNREADABLE]
  const row = fields(parsed)
  const said = (partType: string, value: unknown) => (text(value) ? [{ type: partType, text: text(value) }] : [])
  const content = (item: Fields) =>
    item.type === 'tool' ? [toolPart(contentV2(item))] : said(text(item.type), item.text)
  switch (type) {
    case 'user':
      return [
        ...said('text', row.text),
        ...list(row.files).map((file) => ({ type: 'file', text: text(fields(file).name) })),
      ]
    case 'assistant':
      return list(row.content).map(fields).flatMap(content)
    case 'shell':
      return second ? [toolPart(shellCall(row))] : said('text', `!${text(row.command)}`)
    case 'compaction':
      return second ? said('text', row.summary) : [{ type, text: '' }]
    default:
      return said('synthetic', row.text)
  }
}

function toolPart(call: string | ToolCall): StoredPart {
  return typeof call === 'string' ? UNREADABLE : { type: 'tool', text: call.error || call.output, call }
}
