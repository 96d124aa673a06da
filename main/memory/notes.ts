import type { Sqlite } from './sqlite.ts'

/** A small typed value in the memory file, through which one process tells the others something. */
export function note<Value>(name: string) {
  const stored = (memory: Sqlite) => memory.value<string>('SELECT value FROM note WHERE name = ?', name)
  return {
    read: (memory: Sqlite) => JSON.parse(stored(memory) ?? 'null') as Value | null,
    /** Writes nothing when the value is the same, so that an idle engine leaves the disk alone. */
    write(memory: Sqlite, value: Value | null): void {
      const json = JSON.stringify(value)
      if (json !== (stored(memory) ?? 'null')) memory.run('REPLACE INTO note VALUES (?, ?)', name, json)
    },
  }
}

export const indexingNote = note<{ done: number; total: number }>('indexing')
/** What the built-in Graphiti is doing while it is installed or started, as a sentence. */
export const startingNote = note<string>('starting')
