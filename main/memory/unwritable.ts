import { messageOf } from '../../shared/errors.ts'
import { RESULT, resultCode, type Sqlite } from './sqlite.ts'

// A file that cannot be written cannot hold the problem that says so. This process keeps it instead.

const CAUSES: Record<number, string> = {
  [RESULT.full]: 'its disk is full',
  [RESULT.io]: 'its disk is full or failing',
  [RESULT.readOnly]: 'it is read-only, or its folder is',
}
const failures = new WeakMap<Sqlite, string>()

function causeOf(error: unknown): string | undefined {
  const isDenied = error instanceof Error && 'syscall' in error && error.syscall === 'access'
  return CAUSES[isDenied ? RESULT.readOnly : (resultCode(error) ?? 0)]
}

export function unusableMessage(path: string, error: unknown): string {
  const cause = causeOf(error) ?? messageOf(error)
  return `Cannot use the memory file ${path}: ${cause}. Nothing is lost: put that right, and it catches up.`
}

export const isWriteFailure = (error: unknown) => causeOf(error) !== undefined

export function noteIfUnwritable(memory: Sqlite, error: unknown): void {
  if (isWriteFailure(error)) failures.set(memory, unusableMessage(memory.path, error))
}

/** Why a write through this connection has failed, whoever caught the error. */
export const writeFailureOf = (memory: Sqlite) => failures.get(memory)
