import { messageOf } from '../../shared/errors.ts'
import { APPLICATION_ID, MIGRATIONS } from './migrations.ts'
import { RESULT, resultCode, Sqlite } from './sqlite.ts'

/** SQLite's own check does not look inside a value. */
const JSON_COLUMNS = { turn: 'steps', reading: 'cursor', model_call: 'tools', usage_day: 'slots', note: 'value' }
/** They say what has been sent and what is still to go. A row that is lost here gives no error, only a wrong answer. */
const RECORD = ['project', 'destination', 'outbox', 'delivered', 'episode', 'span', 'retraction']
const ORDINARY_ERROR = 1
const SCHEMA = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*'"

/** Reads a whole memory file of this version, and says what is damaged in it. Null for any other file, too. */
export function findDamage(path: string): string | null {
  let memory: Sqlite | undefined
  try {
    memory = new Sqlite(path, { readOnly: true })
    const isOurs = memory.value('PRAGMA application_id') === APPLICATION_ID
    return isOurs && memory.value('PRAGMA user_version') === MIGRATIONS.length ? damageIn(memory) : null
  } catch (error) {
    // The search index reports some of its damage as an ordinary error.
    const code = resultCode(error)
    return code === RESULT.corrupt || code === ORDINARY_ERROR ? messageOf(error) : null
  } finally {
    memory?.close()
  }
}

export function findDamageInRecord(memory: Sqlite): string | undefined {
  return RECORD.map((table) => memory.value<string>(`PRAGMA integrity_check(${table})`)).find((found) => found !== 'ok')
}

function damageIn(memory: Sqlite): string | null {
  const present = new Set(memory.tuples(SCHEMA).flat())
  if (!intendedSchema().every((sql) => present.has(sql))) return 'its tables are not as they were made'
  const verdict = memory.value<string>('PRAGMA integrity_check(1)')!
  if (verdict !== 'ok') return verdict
  if (memory.get('PRAGMA foreign_key_check')) return 'a row refers to one that is gone'
  const garbled = Object.entries(JSON_COLUMNS).find(([table, column]) =>
    memory.value(`SELECT 1 FROM ${table} WHERE NOT json_valid(${column})`),
  )
  return garbled ? `a value in ${garbled.join('.')} is garbled` : null
}

function intendedSchema(): unknown[] {
  const model = new Sqlite(':memory:')
  for (const migration of MIGRATIONS) model.exec(migration)
  const schema = model.tuples(SCHEMA).flat()
  model.close()
  return schema
}
