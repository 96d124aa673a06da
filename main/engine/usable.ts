import { UserError } from '../../shared/errors.ts'
import { examine, isUnexpected, needsReopening } from '../memory/damage.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import { writeFailureOf } from '../memory/unwritable.ts'
import type { Context } from './context.ts'

function obstacleOf(memory: Sqlite): string | undefined {
  if (needsReopening(memory)) return `The memory file ${memory.path} is damaged or gone, and is rebuilt.`
  return writeFailureOf(memory)
}

/** Throws if the memory file is damaged, gone or unwritable. */
export function checkUsable(memory: Sqlite): void {
  const obstacle = obstacleOf(memory)
  if (obstacle) throw new UserError(obstacle)
}

/** For work that a timer starts. What it throws ends the engine, whose host says why and starts it again. */
export function whileUsable({ memory, run }: Context, work: () => void): void {
  try {
    checkUsable(memory)
    work()
  } catch (error) {
    if (isUnexpected(error)) examine(memory.path)
    if (!obstacleOf(memory)) throw error
    // `sync` makes this check in its own loop, from where it can start over.
    if (!run.waiting) checkUsable(memory)
  }
}
