import { existsSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { messageOf } from '../../shared/errors.ts'
import { type NewProblem, setProblems } from './problems.ts'
import { RESULT, resultCode, type Sqlite } from './sqlite.ts'

// Damage shows in whichever process first reads the bad page. That one leaves a mark beside the file, and the next
// to open it sets it aside and starts a new one, which fills again from the stores and the graph.

const markOf = (path: string) => `${path}.damaged`

/** Held by the one engine of a memory file, however its path is spelled. */
export const lockOf = (path: string) => `${realpathSync.native(path)}.lock`

export const isMarkedDamaged = (path: string) => existsSync(markOf(path))

export function markIfDamaged(path: string, error: unknown): void {
  const code = resultCode(error)
  // A file with no SQLite header is ours only if it has our lock file: STATE_FILE may name anything.
  const damaged = code === RESULT.corrupt || (code === RESULT.notADatabase && existsSync(lockOf(path)))
  if (damaged) writeFileSync(markOf(path), messageOf(error))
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
