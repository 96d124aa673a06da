import { messageOf } from '../../shared/errors.ts'
import { isUnexpected } from '../memory/damage.ts'
import { resultCode } from '../memory/sqlite.ts'
import { unusableMessage } from '../memory/unwritable.ts'
import { memoryPath } from './paths.ts'

/** Says what went wrong. Bad weather gets its cause; only a bug gets a stack. */
export function explain(error: unknown, env: NodeJS.ProcessEnv): string {
  if (isUnexpected(error)) return String(error.stack)
  return resultCode(error) === undefined ? messageOf(error) : unusableMessage(memoryPath(env), error)
}
