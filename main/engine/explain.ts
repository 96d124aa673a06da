import { messageOf, UserError } from '../../shared/errors.ts'
import { resultCode } from '../memory/sqlite.ts'
import { memoryPath } from './paths.ts'

const SQL_MISTAKES = [1, 19]

/** Says what went wrong. Bad weather gets its cause; only a bug gets a stack. */
export function explain(error: unknown, env: NodeJS.ProcessEnv): string {
  if (error instanceof UserError || !(error instanceof Error) || 'syscall' in error) return messageOf(error)
  const code = resultCode(error)
  if (code === undefined || SQL_MISTAKES.includes(code)) return String(error.stack)
  return `Cannot use the memory file ${memoryPath(env)}: ${error.message}. Nothing is lost: put that right, and it catches up.`
}
