import type { Options } from '../../../shared/settings.ts'
import { splitRoute } from '../address.ts'
import type { GraphitiClient } from './client.ts'
import { beforeText, CHECK_ADDRESS, GraphitiError } from './error.ts'
import type { Server } from './http.ts'
import { identify } from './identify.ts'
import { restClient } from './rest.ts'
import { onlyWanted } from './upstream.ts'
import { wrapperClient } from './wrapper.ts'

export type RemoteOptions = Pick<Options, 'graphitiUrl' | 'graphitiApi' | 'graphitiKey' | 'graphitiReadUrl'>

/** How far behind ours the clock may be of a server that dates episodes itself. */
const CLOCK_SKEW_MS = 15 * 60_000

/** The client for the address that episodes are written to. */
export async function connectWriter(options: RemoteOptions, signal?: AbortSignal): Promise<GraphitiClient> {
  const { graphitiApi: api } = options
  const { url, route } = splitRoute(options.graphitiUrl)
  const server: Server = { url, key: options.graphitiKey, signal }
  const said = api === 'rest' || api === 'episodes' ? api : undefined
  const kind = api === 'mcp' || (!said && route === '/mcp') ? 'mcp' : await identify(server, said)
  if (kind === 'mcp') return (await import('./mcp.ts')).mcpClient(server)

  const client = kind === 'rest' ? restClient(server) : wrapperClient(server)
  async function stillThere(): Promise<void> {
    if ((await identify(server, said)) === kind) return
    throw new GraphitiError('wrong-server', `Another kind of server now answers at ${url}.`, CHECK_ADDRESS)
  }
  return {
    ...client,
    async send(episode) {
      // A client lives for days, and by now somebody's development server may have the port.
      await beforeText(stillThere())
      await client.send(episode)
    },
  }
}

/** Reads through the REST server at GRAPHITI_READ_URL, where one is named. */
export async function withReader(
  writer: GraphitiClient,
  { graphitiReadUrl, graphitiKey }: RemoteOptions,
  signal?: AbortSignal,
): Promise<GraphitiClient> {
  if (!graphitiReadUrl) return writer
  const server = { url: splitRoute(graphitiReadUrl).url, key: graphitiKey, signal }
  try {
    await identify(server, 'rest')
  } catch (error) {
    await writer.close()
    if (!(error instanceof GraphitiError)) throw error
    const remedy =
      "Check that the address to confirm through (GRAPHITI_READ_URL) is Graphiti's REST server, and running."
    throw new GraphitiError(error.fault, error.message, remedy)
  }

  const reader = restClient(server)
  const skew = writer.keepsTime ? 0 : CLOCK_SKEW_MS
  return {
    ...writer,
    reads: reader.reads,
    list: (group, since) => reader.list(group, since && since - skew),
    searchFacts: (group, query, limit) => reader.searchFacts(group, query, limit),
    findsProbe: (group, time) => reader.findsProbe(group, time),
    async find(group, wanted) {
      const earliest = wanted.map(({ name, time }) => ({ name, time: time - skew }))
      const { stored, complete } = await reader.find(group, earliest)
      // A wrapper may run its jobs side by side, so that a marker overtakes an episode that is only slow.
      return { stored, complete: writer.kind === 'episodes' ? onlyWanted(stored, wanted).foundAll : complete }
    },
  }
}
