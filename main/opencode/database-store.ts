import { crc32 } from 'node:zlib'
import type { Sqlite } from '../memory/sqlite.ts'
import { statOf } from './folders.ts'
import { mergeCopies } from './merge.ts'
import { markUndone } from './message.ts'
import { readV1 } from './read-v1.ts'
import { readV2 } from './read-v2.ts'
import { type SessionHeader, sessionHeader } from './session.ts'
import { type Excerpt, type Store, UnknownFormat } from './store.ts'
import { openDatabase } from './stores.ts'

const REVERT = (field: string) => `iif(json_valid(s.revert), s.revert ->> '${field}', NULL)`

/** An SQLite store of any version. It may hold the 1.x tables, the 2.x tables or both. */
export class DatabaseStore implements Store {
  readonly #db: Sqlite
  #schemaVersion: number | undefined
  #tables = new Set<string>()

  constructor(path: string) {
    this.#db = openDatabase(path)
  }

  /** Of these tables, the ones that exist. They change while we watch, when OpenCode is upgraded. */
  #present(...names: string[]): string[] {
    const version = this.#db.value<number>('PRAGMA schema_version')
    if (version !== this.#schemaVersion) {
      this.#tables = conversationTables(this.#db)
      this.#schemaVersion = version
    }
    return names.filter((name) => this.#tables.has(name))
  }

  identity(): string {
    const ready = this.#present('session', 'session_v2').length > 0
    // A new file can get the inode of a deleted one, but not its first project.
    const born = ready ? this.#db.value<number | null>('SELECT min(time_created) FROM project') : null
    return [statOf(this.#db.path)?.ino, born].join()
  }

  version(): string {
    return String(this.#db.dataVersion())
  }

  stamps(): Map<string, string> {
    const stamps = new Map<string, string>()
    for (const table of this.#present('session', 'session_v2')) {
      // `time_updated` misses many changes, and the event counter is absent in early versions and after an import.
      const counter = this.#tables.has('event_sequence')
        ? '(SELECT seq FROM event_sequence WHERE aggregate_id = s.id)'
        : 'NULL'
      const lastRow = `(SELECT max(rowid) FROM ${table === 'session' ? 'part' : 'session_message'} WHERE session_id = s.id)`
      const rows = this.#db.tuples<[string, string]>(
        `SELECT id, concat_ws(' ', time_updated, ${counter}, ${lastRow}, project_id, directory, title, time_archived,
           octet_length(revert), ${REVERT('messageID')})
         FROM ${table} s ORDER BY time_created`,
      )
      // Hashed, as a title may hold a secret.
      for (const [id, state] of rows) stamps.set(id, `${stamps.get(id) ?? ''}${crc32(state)};`)
    }
    return stamps
  }

  progress(open: string[]): Map<string, string> {
    const marks = new Map<string, string>()
    for (const table of this.#present('message', 'session_message')) {
      const rows = this.#db.tuples<[string, string | null]>(
        `SELECT value, (SELECT id || iif(octet_length(data) < 65536, instr(data, '"completed":') > 0, time_updated)
           FROM ${table} WHERE session_id = value ORDER BY time_created DESC, id DESC LIMIT 1)
         FROM (SELECT value FROM json_each(?) UNION SELECT * FROM (SELECT session_id FROM ${table} ORDER BY rowid DESC LIMIT 8))`,
        JSON.stringify(open),
      )
      for (const [id, mark] of rows) marks.set(id, `${marks.get(id) ?? ''}${mark ?? ''}`)
    }
    return marks
  }

  #headers(id: string): (SessionHeader | undefined)[] {
    const present = this.#present('session', 'session_v2')
    return ['session', 'session_v2'].map((table) =>
      present.includes(table) ? readHeader(this.#db, table, id) : undefined,
    )
  }

  header(id: string): SessionHeader | undefined {
    const [v1, v2] = this.#headers(id)
    return newer(v1, v2)
  }

  read<Result>(
    id: string,
    from: number,
    withOutput: boolean,
    digest: (excerpt: Excerpt) => Result,
  ): Result | undefined {
    const db = this.#db
    return db.snapshot(() => {
      const [v1, v2] = this.#headers(id)
      const header = newer(v1, v2)
      if (!header) return undefined
      const tables = this.#present('message', 'session_message')
      const old = v1 ? markUndone(readV1(db, id, from, withOutput), v1.undo) : []
      const recent = tables.includes('session_message') ? markUndone(readV2(db, id, from), (v2 ?? header).undo) : []
      const count = (table: string, time: number) =>
        db.value<number>(`SELECT count(*) FROM ${table} WHERE session_id = ? AND time_created < ?`, id, time) ?? 0
      return digest({
        header,
        messages: mergeCopies(old, recent, v1 && v2 ? this.#migrationTime() : 0),
        shape: JSON.stringify([v1?.undo, v2?.undo]),
        tables: v1 && v2 ? 'both' : v1 && recent.some((message) => message.kind === 'prompt') ? 'api' : 'one',
        countBefore: (time) => tables.reduce((sum, table) => sum + count(table, time), 0),
      })
    })
  }

  #migrationTime(): number {
    if (!this.#tables.has('kv')) return 0
    return this.#db.value<number>("SELECT time_created FROM kv WHERE key = 'migration.v1-v2'") ?? 0
  }

  close(): void {
    this.#db.close()
  }
}

function conversationTables(db: Sqlite): Set<string> {
  const tables = new Set(db.tuples<[string]>("SELECT name FROM sqlite_schema WHERE type = 'table'").flat())
  // OpenCode creates the file, then its list of migrations, and only then the tables.
  const justCreated = [...tables].every((name) => name.includes('migration'))
  if (!justCreated && !tables.has('session') && !tables.has('session_v2')) throw new UnknownFormat('it has no sessions')
  // Before 1.17 this table only noted switches of agent and model, and had no order.
  if (!db.value("SELECT 1 FROM pragma_table_info('session_message') WHERE name = 'seq'"))
    tables.delete('session_message')
  return tables
}

function readHeader(db: Sqlite, table: string, id: string): SessionHeader | undefined {
  const row = db.tuples<unknown[]>(
    `SELECT s.project_id, s.parent_id, s.title, s.directory, s.time_created, s.time_updated, s.time_archived,
       ${REVERT('messageID')}, ${REVERT('partID')}, p.worktree
     FROM ${table} s LEFT JOIN project p ON p.id = s.project_id WHERE s.id = ?`,
    id,
  )[0]
  if (!row) return undefined
  const [projectID, parentID, title, directory, created, updated, archived, messageID, partID, worktree] = row
  const time = { created, updated, archived }
  return sessionHeader({ id, projectID, parentID, title, directory, time, revert: { messageID, partID } }, { worktree })
}

function newer(v1: SessionHeader | undefined, v2: SessionHeader | undefined): SessionHeader | undefined {
  return v1 && v2 && v1.updated > v2.updated ? v1 : (v2 ?? v1)
}
