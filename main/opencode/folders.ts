import { realpathSync, statSync, type BigIntStats } from 'node:fs'

/** One spelling for all the ways to write a folder: `D:/x`, `d:\x\` and `/mnt/d/x` give the same. */
export function spelling(directory: string): string {
  const windows = /^([a-z]:|\\\\)/i.test(directory)
  const path = (windows ? directory.replaceAll('\\', '/') : directory)
    .normalize('NFC')
    .replace(/^\/\/\?\//, '')
    .replace(/^\/\/wsl(\$|\.localhost)\/[^/]+/i, '')
    .replace(/^\/mnt\/([a-z])(?=\/|$)/, '$1:')
    .replace(/(?<=[^/])\/+/g, '/')
    .replace(/(?<=.)\/$/, '')
  return /^([a-z]:|\/\/)/i.test(path) ? path.toLowerCase() : path
}

/** The folder without symlinks, or undefined when it is not on this disk. */
export function realFolder(directory: string): string | undefined {
  return statOf(directory)?.isDirectory() ? realpathSync.native(directory) : undefined
}

export function folderKey(directory: string): string {
  return spelling(realFolder(directory) ?? directory)
}

export function folderName(directory: string): string {
  return directory.split(/[\\/]/).findLast(Boolean) ?? directory
}

/** Whether the first key names a folder strictly inside the second. */
export function isBeneath(key: string, parentKey: string): boolean {
  return key !== parentKey && key.startsWith(parentKey.replace(/\/?$/, '/'))
}

/** Tells a folder from another that was later given the same path. */
export function folderMark(directory: string): string | null {
  const stats = statOf(directory)
  // Inodes are used again, so without a birth time there is no telling.
  return stats?.birthtimeNs ? `${stats.ino}:${stats.birthtimeNs}` : null
}

/** Paths come from stores and other machines, so any failure means "not here". */
export function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false })
  } catch {
    return undefined
  }
}
