import { isUpToDate } from '../../memory/sessions-read.ts'
import { findStores, fingerprintOf } from '../../opencode/stores.ts'
import type { Context } from '../context.ts'
import { applyChoices } from './choices.ts'
import { reviewStores } from './store-problems.ts'

export { startCapture } from './service.ts'

/** Reads what is new in every store. A store whose files have not changed is not even opened. */
export async function catchUp(context: Context): Promise<void> {
  const { memory } = context
  await applyChoices(context)
  const files = findStores(context.config())
  reviewStores(memory, context.config(), files)
  for (const file of files) {
    if (isUpToDate(memory, file.path, fingerprintOf(file).state)) continue
    const { StoreReader } = await import('./store-reader.ts')
    const reader = new StoreReader(context, file)
    try {
      await reader.sweep()
    } finally {
      reader.link.close()
    }
  }
  // A project that was met for the first time may be one that the settings exclude.
  await applyChoices(context)
}
