import { existsSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { messageOf, UserError } from '../../shared/errors.ts'
import { findDamage, findDamageInRecord } from './examine.ts'
import { type NewProblem, setProblems } from './problems.ts'
import { RESULT, resultCode, type Sqlite } from './sqlite.ts'

// Damage shows in whichever process first reads the bad page. That one leaves a mark beside the file, and the next
// to open it sets it aside and starts a new one, which fills again from the stores and the graph.

const markOf = (path: string) => `${path}.damaged`

/** Held by the one engine of a memory file, however its path is spelled. */
export const lockOf = (path: string) => `${realpathSync.native(path)}.lock`

export const isMarkedDamaged = (path: string) => existsSync(markOf(path))

/** Examining reads the whole file, and a failure that is a bug of ours will come again. */
const EXAMINE_GAP_MS = 600_000
let examined = -Infinity

/** After a failure that only a bug or damage explains: SQLite hands over a garbled value as if it were sound. */
export function examine(path: string): void {
  if (performance.now() - examined < EXAMINE_GAP_MS) return
  const damage = findDamage(path)
  if (damage) writeFileSync(markOf(path), damage)
  else examined = performance.now()
}

/** Before anything is sent. Quick, unlike `examine`. */
export function examineRecord(memory: Sqlite): void {
  const damage = findDamageInRecord(memory)
  if (damage) writeFileSync(markOf(memory.path), damage)
}

export function markIfDamaged(memory: Sqlite, error: unknown): void {
  const { path } = memory
  // The mark would fall on the file that has taken its place.
  if (memory.hasMoved() || isMarkedDamaged(path)) return
  const code = resultCode(error)
  // A file with no SQLite header is ours only if it has our lock file: STATE_FILE may name anything.
  const damaged = code === RESULT.corrupt || (code === RESULT.notADatabase && existsSync(lockOf(path)))
  if (damaged) writeFileSync(markOf(path), messageOf(error))
  else if (isUnexpected(error)) examine(path)
}

/** SQLite's codes for a mistake in a statement, a broken constraint and a value of the wrong type. */
const MISTAKES = [1, 19, 20]

/** Neither the user's doing nor the system's. */
export function isUnexpected(error: unknown): error is Error {
  if (error instanceof UserError || !(error instanceof Error) || 'syscall' in error) return false
  const code = resultCode(error)
  return code === undefined || MISTAKES.includes(code)
}

/** Returns where the damaged file went. Of several processes that try at once, only one gets the mark. */
export function setAsideIfDamaged(path: string): string | null {
  if (!isMarkedDamaged(path)) return null
  try {
    rmSync(markOf(path))
  } catch {
    return null
  }
  const aside = `${markOf(path)}-${Date.now()}`
  for (const suffix of ['-wal', '-shm', '']) if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix)
  return aside
}

/** Keeps a notice up for as long as a file that was set aside is there. */
export function noteSetAside(memory: Sqlite, fresh: string | null): void {
  const known = memory.tuples<[string]>(
    "SELECT substr(code, instr(code, ':') + 1) FROM problem WHERE code GLOB 'memory.rebuilt:*'",
  )
  const files = [...known.flat(), ...(fresh ? [fresh] : [])]
  if (files.length) setProblems(memory, 'memory.rebuilt', files.filter((file) => existsSync(file)).map(rebuiltNotice))
}

function rebuiltNotice(aside: string): NewProblem {
  return {
    code: `memory.rebuilt:${aside}`,
    severity: 'notice',
    message: 'The memory file was damaged, and has been rebuilt.',
    remedy: `The old one is ${aside}. Delete it once you miss nothing, and this notice goes.`,
  }
}

export const needsReopening = (memory: Sqlite) => isMarkedDamaged(memory.path) || memory.hasMoved()
