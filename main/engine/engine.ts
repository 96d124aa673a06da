import { networkInterfaces } from 'node:os'
import { startBuiltin } from '../graphiti/builtin/index.ts'
import { startDelivery } from '../graphiti/delivery/index.ts'
import { examine, examineRecord } from '../memory/damage.ts'
import { trimLog } from '../memory/log.ts'
import { indexingNote, startingNote } from '../memory/notes.ts'
import { startFolderCheck } from '../repair/folder-check.ts'
import { startCapture } from './capture/index.ts'
import { watchChanges } from './changes.ts'
import { settingsProblem } from './config.ts'
import type { Context, Service } from './context.ts'
import { takeLock } from './lock.ts'
import { startRunProjects } from './run-projects.ts'
import { engineNote, requestsNote, serverOf } from './runs.ts'
import { startServers } from './servers.ts'
import { checkUsable, whileUsable } from './usable.ts'

export type Engine = Omit<Service, 'wake'>

const SERVICES = [startRunProjects, startCapture, startServers, startBuiltin, startDelivery, startFolderCheck]
/** Long enough to outlast a process that is only looking whether the lock is taken. */
const LOCK_WAIT_MS = 200
/** The problems under which the services report an error that they did not expect. */
const FAILING_WITHOUT_CAUSE = "SELECT 1 FROM problem WHERE code IN ('capture.failed', 'graphiti.delivery')"
const TICK_MS = 10_000
const DAY_MS = 86_400_000

/** Captures and delivers until stopped. Returns null if another engine has this memory file. */
export function startEngine(context: Context, onChange: () => void = () => {}): Engine | null {
  const release = takeLock(context.lockFile, LOCK_WAIT_MS)
  if (!release) return null
  const { memory } = context
  let services: Service[] | null = null
  let stopping: Promise<unknown> | null = null
  let stopped = false
  let trimmed = 0

  function stopServices(): void {
    if (!services) return
    stopping = Promise.allSettled(services.map((service) => service.stop())).then(() => {
      stopping = null
      if (!stopped) whileUsable(context, follow)
    })
    services = null
  }

  function follow(): void {
    if (settingsProblem(context)) return stopServices()
    if (stopping) return
    if (memory.value(FAILING_WITHOUT_CAUSE)) examine(memory.path)
    const config = context.config()
    engineNote.write(memory, { ...context.run, server: serverOf(config), groupId: config.groupId })
    if (Math.abs(Date.now() - trimmed) > DAY_MS) {
      trimmed = Date.now()
      trimLog(memory, config.logDays)
    }
    if (services) for (const service of services) service.wake()
    else {
      services = []
      for (const start of SERVICES) services.push(start(context))
    }
  }

  function begin(): void {
    examineRecord(memory)
    checkUsable(memory)
    // What an engine that was killed has left behind.
    for (const note of [engineNote, requestsNote, indexingNote, startingNote]) note.write(memory, null)
    follow()
  }

  function reconnect(): void {
    for (const service of services ?? []) service.reconnect()
  }

  const stopWatching = watchChanges(context, () => {
    follow()
    onChange()
  })
  const stopTicking = onDisruption(reconnect)
  // Later, so that a failure finds the caller holding an engine that it can stop.
  queueMicrotask(() => whileUsable(context, begin))

  return {
    reconnect,
    async stop() {
      if (stopped) return
      stopped = true
      stopWatching()
      stopTicking()
      try {
        stopServices()
        await stopping
        for (const note of [engineNote, indexingNote, startingNote]) note.write(memory, null)
      } finally {
        release()
      }
    },
  }
}

/** Calls `listener` after sleep, which shows as a timer that is late by the wall clock, or a change of network. */
function onDisruption(listener: () => void): () => void {
  const look = () => ({ time: Date.now(), network: JSON.stringify(networkInterfaces()) })
  let last = look()
  const timer = setInterval(() => {
    const now = look()
    if (Math.abs(now.time - last.time - TICK_MS) > TICK_MS || now.network !== last.network) listener()
    last = now
  }, TICK_MS)
  return () => clearInterval(timer)
}
