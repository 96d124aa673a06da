import { messageOf, UserError } from '../../shared/errors.ts'
import type { Config } from '../engine/context.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import { findStores, openDatabase } from '../opencode/stores.ts'

const SESSION_TABLES = ['session', 'session_v2'] as const
export type SessionTable = (typeof SESSION_TABLES)[number]

/** The columns that say where a session is. They are all that a repair changes in it. */
export interface Location {
  directory: string
  project: string
  /** Relative to the project's top. Early versions have no such column, or leave it empty. */
  path: string | null
}

/** A session that 2.x has migrated has two rows, one in each table. */
export interface SessionRow extends Location {
  store: string
  table: SessionTable
  id: string
  parent: string | null
  title: string
  updated: number
  /** The project's top as OpenCode first saw it. */
  worktree: string | null
}

export function columnsOf(db: Sqlite, table: string): string[] {
  return db.tuples<[string]>('SELECT name FROM pragma_table_info(?)', table).flat()
}

export function readStore<Result>(store: string, read: (db: Sqlite) => Result): Result {
  let db: Sqlite | undefined
  try {
    return read((db = openDatabase(store)))
  } catch (error) {
    if (error instanceof UserError) throw error
    throw new UserError(
      `Cannot read OpenCode's store ${store}: ${messageOf(error)}. Set OPENCODE_DB to use only another.`,
    )
  } finally {
    db?.close()
  }
}

/** Current versions of OpenCode no longer read the legacy JSON tree, so there is nothing to resume in it. */
export function sessionRows(config: Config): SessionRow[] {
  return rowsOfStores(findStores(config).flatMap((store) => (store.kind === 'database' ? store.path : [])))
}

export function rowsOfStores(stores: string[]): SessionRow[] {
  return stores.flatMap((store) => readStore(store, (db) => db.snapshot(() => rowsIn(db))))
}

function rowsIn(db: Sqlite): SessionRow[] {
  const tables = SESSION_TABLES.filter((table) => columnsOf(db, table).length)
  if (!tables.length && columnsOf(db, 'project').length) throw unknownSchema(db, 'it has no table of sessions')
  return tables.flatMap((table) =>
    db.all<SessionRow>(
      `SELECT :store AS store, :table AS "table", s.id, s.parent_id AS parent, coalesce(s.title, '') AS title,
         s.time_updated AS updated, s.directory, s.project_id AS project, p.worktree,
         ${columnsOf(db, table).includes('path') ? 's.path' : 'NULL'} AS path
       FROM ${table} s LEFT JOIN project p ON p.id = s.project_id ORDER BY s.time_updated DESC`,
      { store: db.path, table },
    ),
  )
}

/** A new column for a price or a time does not matter to a move. One that may say where the session is, does. */
const ABOUT_PLACE = /dir|path|location|folder|worktree|root|cwd|project/
const KNOWN_ABOUT_PLACE = ['directory', 'path', 'project_id']

/** Throws unless changing a `Location` is all that it takes to move a session in this store. */
export function checkSchema(db: Sqlite): void {
  const stranger = db.get<{ type: string; name: string }>(
    `SELECT type, name FROM sqlite_schema
     WHERE (type = 'table' AND name GLOB 'session_v[0-9]*' AND name <> 'session_v2')
       OR (type = 'trigger' AND tbl_name IN ('session', 'session_v2', 'project'))`,
  )
  if (stranger) throw unknownSchema(db, `it has a ${stranger.type} ${stranger.name}`)
  for (const table of SESSION_TABLES) {
    const column = columnsOf(db, table).find((name) => ABOUT_PLACE.test(name) && !KNOWN_ABOUT_PLACE.includes(name))
    if (column) throw unknownSchema(db, `it has a column ${table}.${column}`)
  }
}

function unknownSchema(db: Sqlite, why: string): UserError {
  return new UserError(`The schema of ${db.path} is unknown (${why}), so nothing was changed. Upgrade OpenCode Memory.`)
}
