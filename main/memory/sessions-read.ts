import type { Tables } from '../opencode/store.ts'
import type { Sqlite } from './sqlite.ts'

export interface Source {
  id: number
  /** A store's path or a server's URL. */
  address: string
  kind: 'database' | 'legacy' | 'server'
}

/** Where the next reading of a session starts, and what must still be true of the rows before that. */
export interface Cursor {
  time: number
  rowsBefore: number
  shape: string
  tables: Tables
}

export interface Reading {
  revision: number
  stamp: string
  cursor: Cursor | null
  due: number | null
  fault: string | null
}

export const UNREAD: Reading = { revision: 0, stamp: '', cursor: null, due: null, fault: null }

/** A source whose identity has changed starts afresh: what it now lacks was neither deleted nor undone. */
export function openSource(memory: Sqlite, address: string, kind: Source['kind'], identity = ''): Source {
  const find = () => memory.value<number>('SELECT id FROM source WHERE address = ? AND identity = ?', address, identity)
  const replace = () => {
    memory.run('DELETE FROM source WHERE address = ?', address)
    return memory.run('INSERT INTO source (address, kind, identity) VALUES (?, ?, ?)', address, kind, identity)
      .lastInsertRowid
  }
  return { id: find() ?? memory.transaction(() => find() ?? replace()), address, kind }
}

/** Whether a store in this state has been read to the end, and no open turn in it has been silent long enough. */
export function isUpToDate(memory: Sqlite, address: string, fingerprint: string): boolean {
  const read = memory.value('SELECT 1 FROM source WHERE address = ? AND fingerprint = ?', address, fingerprint)
  return !!read && nextDue(memory, address) > Date.now()
}

export function wasReadWhole(memory: Sqlite, address: string): boolean {
  return !!memory.value('SELECT 1 FROM source WHERE address = ? AND fingerprint IS NOT NULL', address)
}

export function nextDue(memory: Sqlite, address: string): number {
  const due = memory.value<number | null>(
    'SELECT min(due) FROM reading WHERE source_id = (SELECT id FROM source WHERE address = ?) AND due IS NOT NULL',
    address,
  )
  return due ?? Infinity
}

/** The sessions that have an open turn. */
export function openSessions(memory: Sqlite, source: Source): string[] {
  return memory
    .tuples<[string]>('SELECT opencode_id FROM reading WHERE source_id = ? AND due IS NOT NULL', source.id)
    .flat()
}

export function stampsRead(memory: Sqlite, source: Source): Map<string, string> {
  return new Map(
    memory.tuples<[string, string]>('SELECT opencode_id, stamp FROM reading WHERE source_id = ?', source.id),
  )
}

export function readingOf(memory: Sqlite, source: Source, opencodeId: string): Reading | undefined {
  const row = memory.get<Omit<Reading, 'cursor'> & { cursor: string }>(
    'SELECT revision, stamp, cursor, due, fault FROM reading WHERE source_id = ? AND opencode_id = ?',
    source.id,
    opencodeId,
  )
  return row && { ...row, cursor: JSON.parse(row.cursor) as Cursor | null }
}

export function saveReading(memory: Sqlite, source: Source, opencodeId: string, reading: Reading): void {
  const { revision, stamp, cursor, due, fault } = reading
  const values = [source.id, opencodeId, revision, stamp, JSON.stringify(cursor), due, fault]
  memory.run('REPLACE INTO reading VALUES (?, ?, ?, ?, ?, ?, ?)', ...values)
}

export function faultsOf(memory: Sqlite, source: Source): [id: string, fault: string][] {
  return memory.tuples('SELECT opencode_id, fault FROM reading WHERE source_id = ? AND fault IS NOT NULL', source.id)
}
