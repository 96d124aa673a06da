import { Sqlite } from '../../main/memory/sqlite.ts'

/** All of a store, by table. */
export function everyRow(store: string) {
  const db = new Sqlite(store, { readOnly: true })
  const tables = db.tuples<[string]>("SELECT name FROM sqlite_schema WHERE type = 'table'").flat()
  const rows = Object.fromEntries(tables.map((table) => [table, db.all(`SELECT * FROM "${table}"`)]))
  db.close()
  return rows
}
