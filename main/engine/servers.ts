import type { Check } from '../../shared/api/method.ts'
import { DEFAULT_OPENCODE_URL } from '../../shared/settings.ts'
import { identify } from '../opencode/server/api.ts'
import { Link, type Server } from '../opencode/server/link.ts'
import { Subscription } from '../opencode/server/subscription.ts'
import type { Config, Context, Service } from './context.ts'
import { followServer } from './servers-follow.ts'
import { dropProblemsExcept, serverProblem, setServerProblem } from './servers-problems.ts'

/** An entry of the list wins over the main address, as it may bring the password. */
export function serversOf(config: Config): Server[] {
  const { opencodeUrl: url, opencodeUsername: username, opencodePassword: password } = config
  const main = url ? [{ url, username, password, optional: url === DEFAULT_OPENCODE_URL }] : []
  const further = config.opencodeServers.map((server) => ({
    url: server.url,
    username: server.username || 'opencode',
    password: server.password ?? null,
    optional: false,
  }))
  return [...new Map([...main, ...further].map((server) => [server.url, server])).values()]
}

/** Follows every server of the settings until stopped. */
export function startServers(context: Context): Service {
  const followers = new Map<string, Service>()
  let leaving: Promise<unknown> = Promise.resolve()
  let config: Config | undefined

  function wake(): void {
    for (const follower of followers.values()) follower.wake()
    if (context.config() === config) return
    config = context.config()
    const wanted = new Map(serversOf(config).map((server) => [JSON.stringify(server), server]))
    for (const [key, follower] of followers) {
      if (wanted.has(key)) continue
      followers.delete(key)
      leaving = Promise.all([leaving, follower.stop()])
    }
    dropProblemsExcept(context.memory, [...wanted.values()])
    for (const [key, server] of wanted) if (!followers.has(key)) followers.set(key, followServer(context, server))
  }

  wake()
  return {
    wake,
    reconnect: () => followers.forEach((follower) => follower.reconnect()),
    async stop() {
      await Promise.all([leaving, ...[...followers.values()].map((follower) => follower.stop())])
    },
  }
}

/**
 * Reads what is new on every server, once. A server that fails becomes a problem, and stops no other.
 * Returns the addresses of those that `signal` cut short.
 */
export async function readServers(context: Context, signal = new AbortController().signal): Promise<string[]> {
  const servers = serversOf(context.config())
  const cutShort: string[] = []
  dropProblemsExcept(context.memory, servers)
  await Promise.all(
    servers.map(async (server) => {
      let expected = !server.optional
      try {
        const api = await identify(new Link(server, signal))
        expected = true
        const { ServerReader } = await import('./servers-read.ts')
        await new ServerReader(context, server, api).readOnce()
        setServerProblem(context.memory, server, undefined)
      } catch (error) {
        if (!signal.aborted) setServerProblem(context.memory, server, serverProblem(server, error))
        else if (expected) cutShort.push(server.url)
      }
    }),
  )
  return cutShort
}

export function checkServers(config: Config): Promise<Check[]> {
  return Promise.all(serversOf(config).map(checkServer))
}

async function checkServer(server: Server): Promise<Check> {
  const name = 'OpenCode server'
  const connection = new AbortController()
  try {
    const link = new Link(server, connection.signal)
    const { version, events } = await identify(link)
    const subscription = new Subscription(link, { onHint() {}, onGarbled() {} })
    await subscription.open(events)
    if (subscription.broken) throw subscription.broken
    const scope = subscription.needsDirectories ? 'the events of connected projects' : 'its events'
    return {
      name,
      result: 'ok',
      detail: `OpenCode${version && ` ${version}`} answers at ${server.url}, with ${scope}.`,
    }
  } catch (error) {
    const problem = serverProblem(server, error)
    if (!problem)
      return { name, result: 'ok', detail: `None is at ${server.url}. That is normal: the stores are read.` }
    return { name, result: server.optional ? 'warning' : 'failed', detail: problem.message, remedy: problem.remedy }
  } finally {
    connection.abort()
  }
}
