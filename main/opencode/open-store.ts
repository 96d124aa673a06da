import { DatabaseStore } from './database-store.ts'
import { LegacyStore } from './legacy-store.ts'
import type { Store } from './store.ts'
import type { StoreFile } from './stores.ts'

export function openStore({ kind, path }: StoreFile): Store {
  return kind === 'legacy' ? new LegacyStore(path) : new DatabaseStore(path)
}
