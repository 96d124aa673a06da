import { type FSWatcher, watch } from 'node:fs'
import { statOf } from '../../opencode/folders.ts'

/** Watches a changing set of files and folders, which may be replaced or not exist yet. */
export function fileWatchers(listener: () => void) {
  const watchers = new Map<string, { inode: bigint; watcher: FSWatcher }>()

  function drop(path: string): void {
    watchers.get(path)?.watcher.close()
    watchers.delete(path)
  }

  function add(path: string, inode: bigint): void {
    try {
      const watcher = watch(path, (event, name) => {
        // A file that is removed and made again can get the same inode.
        if (event === 'rename') drop(path)
        // Readers, we too, write to the shared-memory file.
        if (event === 'rename' || !name?.endsWith('-shm')) listener()
      })
      watchers.set(path, { inode, watcher: watcher.on('error', () => drop(path)) })
    } catch {
      // Out of watches, or a file system without them: the caller's poll remains.
    }
  }

  return (paths: string[]): void => {
    const inodes = new Map(paths.map((path) => [path, statOf(path)?.ino]))
    for (const [path, { inode }] of watchers) if (inodes.get(path) !== inode) drop(path)
    for (const [path, inode] of inodes) if (inode !== undefined && !watchers.has(path)) add(path, inode)
  }
}
