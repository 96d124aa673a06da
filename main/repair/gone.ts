import { readdir, readFile, stat } from 'node:fs/promises'
import { basename, dirname, isAbsolute } from 'node:path'
import { isBeneath, spelling } from '../opencode/folders.ts'
import { isRepositoryRow, topOf } from './location.ts'
import type { SessionRow } from './store-sessions.ts'

/** A folder that sessions name and this disk lacks, with the sessions of its subfolders. */
export interface GoneFolder {
  directory: string
  /** On a drive that is not attached, or on another machine. It may well be back. */
  away: boolean
  /** OpenCode's id for the repository whose top this was. */
  repository: string | null
  rows: SessionRow[]
}

/** Folders that hold drives, shares or people's homes. */
const HOLDS_DRIVES =
  /^\/$|^\/(home|Users|net|workspaces?|(run\/)?media\/[^/]+)$|\/(mnt|media|mounts?|Volumes|gvfs|CloudStorage)$/

/** Asynchronous throughout, as a look at a dead network share can take minutes. */
export async function goneFolders(rows: SessionRow[], home: string): Promise<GoneFolder[]> {
  const seen = new Map<string, Promise<boolean>>()
  const lacks = (directory: string) => seen.get(directory) ?? seen.set(directory, isMissing(directory)).get(directory)!

  const byFolder = new Map<string, GoneFolder>()
  for (const row of rows) {
    if (!row.directory || !(await lacks(row.directory))) continue
    const top = topOf(row)
    const whole = await lacks(top)
    const directory = whole ? top : row.directory
    const repository = whole && isRepositoryRow(row) ? row.project : null
    const folder = byFolder.get(directory) ?? { directory, repository, away: await isAway(directory, home), rows: [] }
    folder.repository ??= repository
    folder.rows.push(row)
    byFolder.set(directory, folder)
  }
  return foldSubfolders(byFolder)
}

/** A plain subfolder went with its parent. A repository is kept apart, since it can be found by itself. */
function foldSubfolders(byFolder: Map<string, GoneFolder>): GoneFolder[] {
  const tops: GoneFolder[] = []
  for (const folder of [...byFolder.values()].sort((a, b) => a.directory.length - b.directory.length)) {
    const key = spelling(folder.directory)
    const parent = folder.repository ? undefined : tops.findLast((top) => isBeneath(key, spelling(top.directory)))
    if (parent) parent.rows = parent.rows.concat(folder.rows)
    else tops.push(folder)
  }
  return tops
}

/** A folder that we may not look into is not known to be missing. */
function isMissing(directory: string): Promise<boolean> {
  return stat(directory).then(
    (found) => !found.isDirectory(),
    (error: NodeJS.ErrnoException) => error.code === 'ENOENT' || error.code === 'ENOTDIR',
  )
}

async function isAway(directory: string, home: string): Promise<boolean> {
  const windowsPath = /^([a-z]:|[\\/]{2})/i.test(directory)
  if (windowsPath !== (process.platform === 'win32') || !isAbsolute(directory)) return true
  let left = directory
  for (; await isMissing(left); left = dirname(left)) if (dirname(left) === left) return true
  if (HOLDS_DRIVES.test(left)) return true
  if ((await readdir(left).catch(() => [])).length) return false
  // What an unmounted drive leaves is an empty folder. In the home folder, so does moving the last project out of one.
  if (!isBeneath(spelling(left), spelling(home)) || /^(mnt|media|mounts?)$/.test(basename(dirname(left)))) return true
  const mounts = await readFile('/etc/fstab', 'utf8').catch(() => '')
  return mounts.split(/\s+/).includes(left.replaceAll(' ', '\\040'))
}
