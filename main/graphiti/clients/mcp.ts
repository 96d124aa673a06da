import * as z from 'zod/mini'
import type { GraphitiClient, Reading } from './client.ts'
import { beforeText, CHECK_ADDRESS, firstLine, GraphitiError, SEE_SERVER_LOG } from './error.ts'
import type { Server } from './http.ts'
import { type McpSession, openSession, SessionLost } from './mcp-session.ts'
import {
  episodeFields,
  EVERY_EPISODE,
  foundFacts,
  listedEpisode,
  mayBeCut,
  onlyWanted,
  searches,
  storedEpisode,
} from './upstream.ts'

const listing = z.object({ episodes: z.array(listedEpisode) })
const status = z.object({ status: z.string(), message: z.string() })

async function graphitiSession(server: Server): Promise<McpSession> {
  const session = await openSession(server)
  const takes = session.tools.get('add_memory') ?? []
  if (takes.includes('episode_body') && takes.includes('group_id')) return session
  await session.close()
  const message = `The MCP server at ${server.url} is not Graphiti: it has no add_memory tool for episodes.`
  throw new GraphitiError('wrong-server', message, CHECK_ADDRESS)
}

/** Upstream's MCP server. */
export async function mcpClient(server: Server): Promise<GraphitiClient> {
  let session = await graphitiSession(server)

  /** For requests that change nothing: they are made again in a new session if the server has restarted. */
  async function read<Result>(request: () => Promise<Result>): Promise<Result> {
    try {
      return await request()
    } catch (error) {
      if (!(error instanceof SessionLost)) throw error
      session = await graphitiSession(server)
      return request()
    }
  }

  /** `falkordb`, `neo4j`, or empty if the server does not say. */
  async function database(): Promise<string> {
    if (!session.tools.has('get_status')) return ''
    const reply = await read(() => session.call('get_status', {}, status))
    if (reply.status !== 'ok') throw new GraphitiError('failing', firstLine(reply.message), SEE_SERVER_LOG)
    return /falkordb|neo4j/.exec(reply.message.toLowerCase())?.[0] ?? ''
  }

  // The order is by random uuid, so only the whole group can show whether an episode is there.
  async function list(group: string): Promise<Reading> {
    if (!session.tools.has('get_episodes')) return { stored: [], complete: false }
    const input = { group_ids: [group], max_episodes: EVERY_EPISODE }
    const { episodes } = await read(() => session.call('get_episodes', input, listing))
    // On FalkorDB the server looks in whichever group's graph it wrote to last, and finds nothing of this one there.
    const complete = episodes.length ? !mayBeCut(episodes.length) : (await database()) === 'neo4j'
    return { stored: episodes.map(storedEpisode), complete }
  }

  return {
    kind: 'mcp',
    reads: session.tools.has('get_episodes') ? 'group' : 'none',
    queue: 'group',
    keepsTime: session.tools.get('add_memory')?.includes('reference_time') ?? false,

    async send(episode) {
      await beforeText(read(() => session.ping()))
      // Left to itself, the server puts the group's last ten episodes into nearly every prompt: five times the cost.
      const fields = Object.entries({ ...episodeFields(episode), previous_episode_uuids: [] })
      const input = Object.fromEntries(fields.filter(([name]) => session.tools.get('add_memory')?.includes(name)))
      await session.call('add_memory', input, z.unknown())
    },

    async find(group, wanted) {
      const { stored: all, complete } = await list(group)
      const { stored, foundAll } = onlyWanted(all, wanted)
      return { stored, complete: complete || foundAll }
    },
    list,

    ...searches(async (group, query, limit) => {
      if (!session.tools.has('search_memory_facts')) return []
      const input = { query, group_ids: [group], max_facts: limit }
      return (await read(() => session.call('search_memory_facts', input, foundFacts))).facts
    }),
    close: () => session.close(),
  }
}
