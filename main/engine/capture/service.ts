import { dirname, join, resolve } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import { clearProblem, raiseProblem } from '../../memory/problems.ts'
import { findStores, type StoreFile } from '../../opencode/stores.ts'
import type { Config, Context, Service } from '../context.ts'
import { applyChoices } from './choices.ts'
import { Follower } from './follower.ts'
import { reviewStores } from './store-problems.ts'
import { fileWatchers } from './watch-files.ts'

/** The wait after a file event, and the least time from one look to the next while a session streams. */
const GATHER_MS = 10
const LOOK_GAP_MS = 100
/** For what gives no event, such as a network drive or a data folder that does not exist yet. */
const POLL_MS = 5000
const FAILED = 'capture.failed'

/** Follows every store until stopped. */
export function startCapture(context: Context): Service {
  const followers = new Map<string, Follower>()
  const watchOnly = fileWatchers(soon)
  let config: Config | undefined
  let timer: NodeJS.Timeout | undefined
  let running: Promise<void> | undefined
  let wanted = false
  let lastLook = -Infinity
  let stopped = false

  function schedule(delay: number): void {
    clearTimeout(timer)
    if (!stopped) timer = setTimeout(() => void (running = run()), delay)
  }

  function soon(): void {
    if (wanted) return
    wanted = true
    if (!running) schedule(Math.max(GATHER_MS, lastLook + LOOK_GAP_MS - performance.now()))
  }

  function follow(files: StoreFile[]): void {
    for (const [path, follower] of followers) {
      if (files.some((file) => file.path === path)) continue
      follower.close()
      followers.delete(path)
    }
    for (const file of files) if (!followers.has(file.path)) followers.set(file.path, new Follower(context, file))
  }

  async function look(sweeping: boolean): Promise<boolean> {
    wanted = false
    lastLook = performance.now()
    const current = context.config()
    if (current !== config) {
      await applyChoices(context)
      for (const follower of followers.values()) follower.review()
      config = current
    }
    if (stopped) return false
    const files = findStores(current)
    watchOnly(pathsToWatch(current, files))
    reviewStores(context.memory, current, files)
    follow(files)
    for (const follower of followers.values()) await follower.look(sweeping)
    return !stopped
  }

  async function run(): Promise<void> {
    let delay = POLL_MS
    try {
      await look(false)
      for (const follower of followers.values()) if (!stopped) await follower.sweepIfDue(() => look(true))
      clearProblem(context.memory, FAILED)
      delay = Math.min(delay, ...[...followers.values()].map((follower) => follower.patience()))
    } catch (error) {
      report(context, error)
      wanted = false
    }
    running = undefined
    schedule(Math.max(GATHER_MS, wanted ? lastLook + LOOK_GAP_MS - performance.now() : delay))
  }

  soon()
  return {
    wake() {
      if (context.config() !== config) soon()
    },
    reconnect() {
      config = undefined
      soon()
    },
    async stop() {
      stopped = true
      clearTimeout(timer)
      await running
      watchOnly([])
      follow([])
    },
  }
}

/** On macOS a folder reports nothing about a file that is kept open, so each WAL is watched as well. */
function pathsToWatch({ opencodeData, opencodeDb }: Config, files: StoreFile[]): string[] {
  const folder = opencodeDb ? dirname(resolve(opencodeData, opencodeDb)) : opencodeData
  return [folder, ...files.map(({ path, kind }) => (kind === 'legacy' ? join(path, 'part') : `${path}-wal`))]
}

function report({ memory }: Context, error: unknown): void {
  const message = `New turns cannot be stored: ${messageOf(error)}.`
  const remedy = 'Check the disk of the memory file. Nothing is lost: it is tried again every few seconds.'
  try {
    raiseProblem(memory, { code: FAILED, severity: 'attention', message, remedy })
  } catch {
    console.error(message, remedy)
  }
}
