import { statSync } from 'node:fs'
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite'

export type Value = string | number | bigint | Uint8Array | null
/** Values for `?`, or one object for `:name`. */
export type Parameters = Value[] | [Record<string, Value>]

const inodeOf = (path: string) => statSync(path, { bigint: true, throwIfNoEntry: false })?.ino

/** A connection that keeps its prepared statements. Rows are typed by the caller, beside the SQL that shapes them. */
export class Sqlite {
  readonly path: string
  /** Hears of this connection's own writes, which `dataVersion` does not count. */
  onWrite: (() => void) | undefined
  /** Hears of every failed statement, whoever goes on to catch it. */
  onError: ((error: unknown) => void) | undefined
  readonly #db: DatabaseSyncInstance
  readonly #inode: bigint | undefined
  readonly #statements = new Map<string, StatementSyncInstance>()

  constructor(path: string, { readOnly = false, timeout = 10_000 } = {}) {
    this.path = path
    this.#db = new DatabaseSync(path, { readOnly, timeout })
    this.#inode = inodeOf(path)
  }

  #execute(method: 'get' | 'all' | 'run', sql: string, parameters: Parameters, asArrays = false): unknown {
    try {
      let statement = this.#statements.get(sql)
      if (!statement) {
        statement = this.#db.prepare(sql)
        statement.setReturnArrays(asArrays)
        // After a delete from the search index, the last row id is too large for a number, and `run` would throw.
        statement.setReadBigInts(method === 'run')
        this.#statements.set(sql, statement)
      }
      return statement[method](...parameters)
    } catch (error) {
      this.onError?.(error)
      throw error
    }
  }

  get<Row>(sql: string, ...parameters: Parameters): Row | undefined {
    return this.#execute('get', sql, parameters) as Row | undefined
  }

  all<Row>(sql: string, ...parameters: Parameters): Row[] {
    return this.#execute('all', sql, parameters) as Row[]
  }

  /** Rows as tuples, which cost less than objects where there are many. */
  tuples<Row extends unknown[]>(sql: string, ...parameters: Parameters): Row[] {
    return this.#execute('all', sql, parameters, true) as Row[]
  }

  /** The first column of the first row. */
  value<Column>(sql: string, ...parameters: Parameters): Column | undefined {
    return (this.#execute('get', sql, parameters, true) as [Column] | undefined)?.[0]
  }

  run(sql: string, ...parameters: Parameters): { changes: number; lastInsertRowid: number } {
    this.onWrite?.()
    const result = this.#execute('run', sql, parameters) as { changes: bigint; lastInsertRowid: bigint }
    return { changes: Number(result.changes), lastInsertRowid: Number(result.lastInsertRowid) }
  }

  exec(sql: string): void {
    this.#db.exec(sql)
  }

  /** Runs synchronous work under the write lock, all or nothing. Inside another transaction it joins that one. */
  transaction<Result>(work: () => Result): Result {
    return this.#within('BEGIN IMMEDIATE', work)
  }

  /** Runs several reads on one state of the file. */
  snapshot<Result>(work: () => Result): Result {
    return this.#within('BEGIN', work)
  }

  #within<Result>(begin: string, work: () => Result): Result {
    if (this.#db.isTransaction) return work()
    this.run(begin)
    try {
      const result = work()
      this.run('COMMIT')
      return result
    } finally {
      if (this.#db.isTransaction) this.#db.exec('ROLLBACK')
    }
  }

  /** Changes with every commit by another connection. */
  dataVersion(): number {
    return this.value<number>('PRAGMA data_version') ?? 0
  }

  /** Whether the path now names another file, or none. */
  hasMoved(): boolean {
    return inodeOf(this.path) !== this.#inode
  }

  close(): void {
    if (this.#db.isOpen) this.#db.close()
  }
}

export const RESULT = { busy: 5, readOnly: 8, io: 10, corrupt: 11, full: 13, cannotOpen: 14, notADatabase: 26 } as const

/** SQLite's primary result code, or undefined for an error from elsewhere. */
export function resultCode(error: unknown): number | undefined {
  return error instanceof Error && 'errcode' in error ? Number(error.errcode) & 0xff : undefined
}
