import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import type { StoreInfo } from '../../shared/api/history.ts'
import type { Scope } from '../../shared/api/usage.ts'
import { messageOf } from '../../shared/errors.ts'
import type { Context } from '../engine/context.ts'
import { countSessions } from '../memory/browse.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import { statOf } from '../opencode/folders.ts'
import { openDatabase, type StoreFile } from '../opencode/stores.ts'
import { filterOf, storesOf } from './scope.ts'

export function listStores(context: Context, scope: Pick<Scope, 'db' | 'channel'>): StoreInfo[] {
  const filter = { ...filterOf(context, {}), deleted: false }
  return storesOf(context, scope).map((store) => ({
    path: store.path,
    channel: store.channel,
    format: store.kind === 'legacy' ? 'JSON' : formatOf(store.path),
    bytes: filesOf(store).reduce((sum, file) => sum + Number(statOf(file)?.size ?? 0), 0),
    sessions: countSessions(context.memory, { ...filter, sources: [store.path] }),
  }))
}

function filesOf({ kind, path }: StoreFile): string[] {
  if (kind === 'database') return [path, `${path}-wal`]
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' })
  return names.filter((name) => name.endsWith('.json')).map((name) => join(path, name))
}

function formatOf(path: string): string {
  let db: Sqlite | undefined
  try {
    db = openDatabase(path)
    const lines = db.value<string | null>(
      `SELECT group_concat(iif(name = 'session', '1.x', '2.x'), ' and ' ORDER BY name)
       FROM sqlite_schema WHERE name IN ('session', 'session_v2')`,
    )
    return lines ?? 'unknown'
  } catch (error) {
    return `unreadable: ${messageOf(error)}`
  } finally {
    db?.close()
  }
}
