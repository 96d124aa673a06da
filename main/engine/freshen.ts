import type { Context } from './context.ts'
import { settingsProblem } from './config.ts'
import { isLocked } from './lock.ts'

/** Indexes what is new, unless a running engine sees to that. It never sends. */
export async function freshen(context: Context): Promise<void> {
  if (isLocked(context.lockFile) || settingsProblem(context)) return
  const { catchUp } = await import('./capture/index.ts')
  await catchUp(context)
}
