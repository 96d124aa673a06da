import { setImmediate as breathe } from 'node:timers/promises'
import type { Config, Context, Service } from '../../engine/context.ts'
import { clearProblem } from '../../memory/problems.ts'
import { loadRedactor } from '../../redact/index.ts'
import { CAP_PROBLEM } from '../report.ts'
import { Courier } from './courier.ts'

/** A request that is cut off leaves a doubt, so it gets this long to finish when delivery stops. */
const PARTING_MS = 2000

const serverSettings = (config: Config) =>
  JSON.stringify([
    config.graphitiApi,
    config.graphitiUrl,
    config.graphitiKey,
    config.graphitiReadUrl,
    config.databaseUrl,
  ])

/** Runs a courier on real time, and replaces it when the server's settings change. While idle it has no timer. */
export function startDelivery(context: Context): Service {
  let current: { courier: Courier; settings: string; abort: AbortController } | undefined
  let running: Promise<void> | undefined
  let timer: NodeJS.Timeout | undefined
  let woken = false
  let stopped = false

  async function courier(): Promise<Courier> {
    if (current && (current.abort.signal.aborted || current.settings !== serverSettings(context.config()))) {
      await current.courier.close()
      current = undefined
    }
    if (current) return current.courier
    const config = context.config()
    const abort = new AbortController()
    const connect = async () => {
      const { connectGraphiti } = await import('../clients/index.ts')
      return { redact: await loadRedactor(), client: await connectGraphiti(context, config, abort.signal) }
    }
    const courier = new Courier({ context, connect, now: Date.now, signal: abort.signal })
    current = { courier, abort, settings: serverSettings(config) }
    return courier
  }

  async function run(): Promise<void> {
    let wait = 0
    while (!stopped && (woken || !wait)) {
      await breathe()
      woken = false
      // Only broken settings or an unusable memory end up here. The engine reports both, and wakes us when they change.
      wait = stopped
        ? Infinity
        : await courier().then(
            (next) => next.step(),
            () => Infinity,
          )
    }
    running = undefined
    if (!stopped && wait < Infinity) timer = setTimeout(wake, wait)
  }

  function wake(): void {
    clearTimeout(timer)
    woken = true
    running ??= stopped ? undefined : run()
  }

  wake()
  return {
    wake() {
      // A server that never answers must not hold up the one that replaces it.
      if (current && current.settings !== serverSettings(context.config())) current.abort.abort()
      wake()
    },
    reconnect() {
      current?.courier.hurry()
      wake()
    },
    async stop() {
      stopped = true
      clearTimeout(timer)
      const parting = setTimeout(() => current?.abort.abort(), PARTING_MS)
      await running
      await current?.courier.close()
      clearTimeout(parting)
      clearProblem(context.memory, CAP_PROBLEM)
    },
  }
}
