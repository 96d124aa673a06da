import { indexingNote } from '../memory/notes.ts'
import { wasReadWhole } from '../memory/sessions-read.ts'
import { findStores } from '../opencode/stores.ts'
import { settingsProblem } from './config.ts'
import type { Context } from './context.ts'
import { isLocked } from './lock.ts'

/**
 * Indexes what is new, unless a running engine sees to that. It never sends. With `whole` it also reads beside an engine
 * that is far behind, for a caller that answers once and must not do so from half of the history.
 */
export async function freshen(context: Context, whole = false): Promise<void> {
  if (settingsProblem(context)) return
  if (isLocked(context.lockFile) && !(whole && isFarBehind(context))) return
  const { catchUp } = await import('./capture/index.ts')
  await catchUp(context)
}

function isFarBehind(context: Context): boolean {
  const { memory } = context
  return !!indexingNote.read(memory) || findStores(context.config()).some(({ path }) => !wasReadWhole(memory, path))
}
