import { mkdirSync, watch } from 'node:fs'
import { basename, dirname } from 'node:path'
import { isPaused } from './config.ts'
import type { Context } from './context.ts'
import { isLocked } from './lock.ts'
import { liveRequests } from './runs.ts'
import { whileUsable } from './usable.ts'

const GATHER_MS = 15
/** A file event can come before its commit is visible. */
const RECHECK_MS = 250
/** For what gives no event: a pause that ends, a process that dies, a file system that cannot be watched. */
const POLL_MS = 5000

/** Calls `listener` when the memory or the settings have changed, in any process. Returns the function that stops. */
export function watchChanges(context: Context, listener: () => void): () => void {
  const { memory, settingsFile } = context
  let seen: unknown[] = []
  let soon: NodeJS.Timeout | undefined

  function check(): void {
    const state = stateOf(context)
    if (state.every((part, at) => part === seen[at])) return
    seen = state
    listener()
  }
  function checkSoon(): void {
    soon ??= setTimeout(() => {
      soon = undefined
      whileUsable(context, check)
    }, GATHER_MS)
  }
  const recheck = setTimeout(checkSoon, RECHECK_MS)
  const poll = setInterval(checkSoon, POLL_MS)

  memory.onWrite = checkSoon
  const watchers = [memory.path, settingsFile].flatMap((file) => {
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
      const watcher = watch(dirname(file), (_, name) => {
        if (!name?.startsWith(basename(file)) || /-shm$|\.lock$/.test(name)) return
        checkSoon()
        recheck.refresh()
      })
      return [watcher.on('error', () => watcher.close())]
    } catch {
      return [] // Out of watches: the poll remains.
    }
  })

  return () => {
    memory.onWrite = undefined
    for (const watcher of watchers) watcher.close()
    for (const timer of [soon, recheck, poll]) clearTimeout(timer)
  }
}

function stateOf(context: Context): unknown[] {
  const { memory } = context
  const shared = [memory.dataVersion(), memory.value('SELECT total_changes()'), isLocked(context.lockFile)]
  try {
    return [...shared, context.saved(), isPaused(context.saved()), liveRequests(context).length]
  } catch (error) {
    return [...shared, String(error)]
  }
}
