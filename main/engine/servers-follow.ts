import { identify, type ServerApi } from '../opencode/server/api.ts'
import { backoff } from '../opencode/server/backoff.ts'
import { Link, LIMITS, type Server } from '../opencode/server/link.ts'
import { Subscription } from '../opencode/server/subscription.ts'
import type { Context, Service } from './context.ts'
import { serverProblem, setServerProblem } from './servers-problems.ts'

/** A restart or a dropped stream passes unseen. */
const FAILURES_BEFORE_PROBLEM = 3
/** A connection counts as good after this many first waits. A server that accepts and hangs up gets no fresh start. */
const STEADY_AFTER = 4
/** Every so many listings is a full one. The others ask only for what was updated. */
const FULL_LISTING_EVERY = 60

/** Keeps one server connected and read, until stopped. */
export function followServer(context: Context, server: Server, limits = LIMITS): Service {
  let connection = new AbortController()
  let stopped = false
  let failures = 0
  let ring = () => {}
  let onWake = () => {}

  /** Ends early when rung. */
  function rest(ms: number): Promise<void> {
    return new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, Math.max(ms, 1))
      ring = () => {
        clearTimeout(timer)
        resolve()
      }
    })
  }

  async function follow(link: Link, api: ServerApi): Promise<never> {
    const { ServerReader } = await import('./servers-read.ts')
    const reader = new ServerReader(context, server, api, limits)
    let config = context.config()
    let listings = 0
    let listed = -Infinity
    let listAfter = 0
    const listSoon = () => {
      listAfter = Math.min(listAfter, listed + limits.firstRetryMs * STEADY_AFTER)
      ring()
    }
    const subscription = new Subscription(link, {
      onHint: (hint) => reader.hear(hint) && ring(),
      onGarbled: listSoon,
      onBroken: () => ring(),
    })
    let directories: string[] = []
    onWake = () => {
      const moved = subscription.needsDirectories && String(reader.directories()) !== String(directories)
      if (context.config() === config && !moved) return
      config = context.config()
      listings = 0
      listSoon()
    }

    // Subscribed before listing, so that nothing falls between the two.
    await subscription.open(api.events)
    const steadyAt = performance.now() + limits.firstRetryMs * STEADY_AFTER
    for (;;) {
      link.signal.throwIfAborted()
      if (performance.now() >= listAfter) {
        listed = performance.now()
        listAfter = listed + limits.listingMs
        directories = reader.directories()
        await subscription.narrowTo(directories)
        await reader.list(listings++ % FULL_LISTING_EVERY === 0)
      }
      // What is in hand is finished first, so that a server whose stream never holds is still read.
      if (await reader.readNext()) continue
      link.signal.throwIfAborted()
      if (subscription.broken && !reader.isSettling) throw subscription.broken
      const steady = performance.now() >= steadyAt
      if (steady && !subscription.broken) {
        failures = 0
        setServerProblem(context.memory, server, undefined)
      }
      await rest(Math.min(listAfter, reader.next, steady ? Infinity : steadyAt) - performance.now())
    }
  }

  async function run(): Promise<void> {
    while (!stopped) {
      const attempt = (connection = new AbortController())
      const link = new Link(server, attempt.signal, limits)
      const error = await identify(link)
        .then((api) => follow(link, api))
        .catch((error: unknown) => error)
      onWake = () => {}
      if (attempt.signal.aborted) continue
      attempt.abort()
      if (++failures >= FAILURES_BEFORE_PROBLEM) report(error)
      await rest(backoff(failures, limits.firstRetryMs, limits.longestRetryMs))
    }
  }

  function report(error: unknown): void {
    try {
      setServerProblem(context.memory, server, serverProblem(server, error))
    } catch {
      // The memory cannot be written, which capture says on stderr. Following must outlive that.
    }
  }

  function reconnect(): void {
    failures = 0
    connection.abort()
    ring()
  }

  const running = run()
  return {
    wake: () => onWake(),
    reconnect,
    stop() {
      stopped = true
      reconnect()
      return running
    },
  }
}
