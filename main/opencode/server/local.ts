import type { Config } from '../../engine/context.ts'
import { DatabaseStore } from '../database-store.ts'
import { findStores } from '../stores.ts'

/** Those of these sessions that no local database has. The files are asked, as the memory may not have met them yet. */
export function notInStores(config: Config, ids: string[]): string[] {
  let others = ids
  for (const { path, kind } of findStores(config)) {
    if (!others.length || kind !== 'database') continue
    let store: DatabaseStore | undefined
    try {
      const open = (store = new DatabaseStore(path))
      others = others.filter((id) => !open.header(id))
    } catch {
      // Capture reports a store that cannot be read. Its sessions can still come from the server.
    } finally {
      store?.close()
    }
  }
  return others
}
