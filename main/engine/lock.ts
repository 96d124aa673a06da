import { existsSync } from 'node:fs'
import { RESULT, resultCode, Sqlite } from '../memory/sqlite.ts'

// An exclusive transaction on a spare SQLite file is a lock on every system, and one that dies with its process.

const heldHere = new Set<string>()

/** Returns the function that releases the lock, or null if it is still taken after `timeout` ms. */
export function takeLock(file: string, timeout: number): (() => void) | null {
  const db = new Sqlite(file, { timeout })
  try {
    db.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
  } catch (error) {
    db.close()
    if (resultCode(error) === RESULT.busy) return null
    throw error
  }
  heldHere.add(file)
  return () => {
    heldHere.delete(file)
    db.close()
  }
}

export function isLocked(file: string): boolean {
  if (heldHere.has(file)) return true
  if (!existsSync(file)) return false
  const db = new Sqlite(file, { readOnly: true, timeout: 0 })
  try {
    db.exec('PRAGMA schema_version')
    return false
  } catch (error) {
    if (resultCode(error) === RESULT.busy) return true
    throw error
  } finally {
    db.close()
  }
}
