import { accessSync, constants, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Config } from '../engine/context.ts'
import { Sqlite } from '../memory/sqlite.ts'
import { statOf } from './folders.ts'

export interface StoreFile {
  /** The database, or the legacy `storage` folder. */
  path: string
  kind: 'database' | 'legacy'
  /** `latest` for `opencode.db`, `dev` for `opencode-dev.db`, `legacy` for the JSON tree. */
  channel: string
}

/** The stores that exist now, databases first. */
export function findStores({ opencodeData, opencodeDb }: Pick<Config, 'opencodeData' | 'opencodeDb'>): StoreFile[] {
  // It stands for the stores that may be there, so that failing to open it is reported.
  if (!opencodeDb && isClosed(opencodeData))
    return [{ path: join(opencodeData, 'opencode.db'), kind: 'database', channel: 'latest' }]
  const names = opencodeDb ? [opencodeDb] : namesIn(opencodeData).filter((name) => /^opencode.*\.db$/.test(name))
  const stores = names
    .map((name) => resolve(opencodeData, name.replace(/^~(?=[\\/])/, homedir)))
    .filter((path) => statOf(path)?.isFile())
    .map((path): StoreFile => ({
      path,
      kind: 'database',
      channel: /opencode-([^\\/]+)\.db$/.exec(path)?.[1] ?? 'latest',
    }))
  const tree = join(opencodeData, 'storage')
  if (!opencodeDb && statOf(join(tree, 'session'))) stores.push({ path: tree, kind: 'legacy', channel: 'legacy' })
  return stores
}

function isClosed(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK)
    return false
  } catch {
    return !!statOf(folder)
  }
}

/** Sorted. A folder that is not there is empty; one that cannot be read is an error. */
export function namesIn(folder: string): string[] {
  return statOf(folder)?.isDirectory() ? readdirSync(folder).sort() : []
}

/** Read-only and in place. It waits only briefly for a lock, as the caller has other things to do. */
export function openDatabase(path: string): Sqlite {
  return new Sqlite(path, { readOnly: true, timeout: 250 })
}

/** File times can be this coarse, and a commit shows a little after its last write. */
const SETTLING_MS = 2000
/** A legacy tree rewrites files in place, which its folders' times do not show. */
const LEGACY_SETTLING_MS = 86_400_000

/** The state of a store's files, without opening it. Until it is `settled`, an equal state proves nothing. */
export function fingerprintOf({ path, kind }: StoreFile): { state: string; settled: boolean } {
  const sessions = join(path, 'session')
  const projects = kind === 'legacy' && !isClosed(sessions) ? namesIn(sessions) : []
  const paths =
    kind === 'database'
      ? [path, `${path}-wal`]
      : [join(path, 'part'), join(path, 'message'), ...projects.map((name) => join(sessions, name))]
  // Our own reading leaves an empty WAL behind.
  const files = paths.flatMap((each) => statOf(each) ?? []).filter((file) => file.size > 0 || file.isDirectory())
  const settling = kind === 'database' ? SETTLING_MS : LEGACY_SETTLING_MS
  return {
    state: files.map((file) => `${file.ino}:${file.size}:${file.mtimeNs}`).join(),
    settled: files.every((file) => Math.abs(Date.now() - Number(file.mtimeMs)) > settling),
  }
}
