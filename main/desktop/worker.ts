import { parentPort, workerData } from 'node:worker_threads'
import { callMethod } from '../engine/api.ts'
import { watchChanges } from '../engine/changes.ts'
import { type Engine, startEngine } from '../engine/engine.ts'
import { isLocked } from '../engine/lock.ts'
import { openContext } from '../engine/open-context.ts'
import { connectPort } from './rpc.ts'
import type { DesktopSide, EngineSide, ThreadData } from './thread.ts'

const { cliCommand, hasKeyring } = workerData as ThreadData
let engine: Engine | null = null
let stopStandingBy: (() => void) | undefined

const desktop = connectPort<DesktopSide>(parentPort!, {
  call: (name, input) => callMethod(context, name, input),
  reconnect: () => engine?.reconnect(),
  async stop() {
    stopStandingBy?.()
    await engine?.stop()
    context.memory.close()
    // This ends only the thread. Ended from outside while in a call to the SQLite addon, it would abort the whole app.
    process.exit()
  },
} satisfies EngineSide)

const context = openContext({
  env: process.env,
  host: {
    cliCommand,
    writeSettings: (changes) => desktop.call('writeSettings', changes),
    keyring: hasKeyring
      ? { seal: (secret) => desktop.call('seal', secret), open: (sealed) => desktop.call('open', sealed) }
      : undefined,
  },
})

const changed = () => void desktop.call('changed')

/** While `watch` or `sync` has the memory file, the app shows that engine's work, and takes over when it ends. */
function runOrStandBy(): void {
  stopStandingBy?.()
  engine = startEngine(context, changed)
  stopStandingBy = engine
    ? undefined
    : watchChanges(context, () => (isLocked(context.lockFile) ? changed() : runOrStandBy()))
  changed()
}

runOrStandBy()
