import * as z from 'zod/mini'
import type { ServerKind } from '../../../shared/api/delivery.ts'
import { CHECK_ADDRESS, GraphitiError } from './error.ts'
import { exchange, IDENTIFYING, isWebPage, jsonAs, type Reply, replyError, type Server, succeeded } from './http.ts'

type RemoteKind = Exclude<ServerKind, 'builtin'>

/** Read to see whether reading works. Nothing is ever written to it. */
export const CHECK_GROUP = 'opencode_memory_check'

const WRITE_ROUTES = { rest: '/messages', episodes: '/v1/episodes' }
const NAMES = {
  rest: "Graphiti's REST server",
  mcp: "Graphiti's MCP server",
  episodes: 'a server with POST /v1/episodes',
  builtin: 'the built-in Graphiti',
}

const openapi = z.object({ paths: z.record(z.string(), z.record(z.string(), z.unknown())) })
const mcpHealth = z.object({ service: z.literal('graphiti-mcp') })
const restHealth = z.object({ status: z.literal('healthy') })

export const kindName = (kind: ServerKind) => NAMES[kind]

/** Asks a server what it is, with GET requests that carry no text. */
function survey(server: Server) {
  const replies = new Map<string, Reply>()
  async function get(path: string): Promise<Reply> {
    const reply = replies.get(path) ?? (await exchange(server, path, { limits: IDENTIFYING }))
    replies.set(path, reply)
    return reply
  }
  const routes = async () => jsonAs(openapi, await get('/openapi.json'))?.paths

  return {
    get,
    routes,
    isMcp: async () => !!jsonAs(mcpHealth, await get('/health')),
    async declares(kind: 'rest' | 'episodes') {
      const paths = await routes()
      // Many a chat backend has POST /messages.
      return !!paths?.[WRITE_ROUTES[kind]]?.post && (kind === 'episodes' || '/episodes/{group_id}' in paths)
    },
    async listsEpisodes() {
      return !!jsonAs(z.array(z.unknown()), await get(`/episodes/${CHECK_GROUP}?last_n=1`))
    },
    /** A reply that kept us from seeing the server: a redirect, a demand for a key, a proxy's failure. */
    obstacle() {
      const reply = [...replies.values()].find(({ status }) => status >= 300 && ![400, 404, 405, 422].includes(status))
      return reply && replyError(server, reply)
    },
  }
}
type Survey = ReturnType<typeof survey>

async function detect(asked: Survey): Promise<RemoteKind | null> {
  if (await asked.declares('rest')) return 'rest'
  if (await asked.declares('episodes')) return 'episodes'
  if (await asked.isMcp()) return 'mcp'
  // A proxy may hide /openapi.json.
  if (jsonAs(restHealth, await asked.get('/healthcheck')) && (await asked.listsEpisodes())) return 'rest'
  return null
}

/** The user's word is taken, unless the server itself shows that it is wrong. */
async function mayBe(kind: 'rest' | 'episodes', asked: Survey): Promise<boolean> {
  if (await asked.declares(kind)) return true
  if (kind === 'rest') return asked.listsEpisodes()
  const route = await asked.get(WRITE_ROUTES[kind])
  if (route.status === 405) return true
  return !(succeeded(route) && isWebPage(route)) && !(await asked.routes()) && !(await asked.isMcp())
}

/** What kind of server this is. It fails if it is no Graphiti, or surely not the kind that it is said to be. */
export async function identify(server: Server, said?: 'rest' | 'episodes'): Promise<RemoteKind> {
  const asked = survey(server)
  if (said && (await mayBe(said, asked))) return said
  const found = await detect(asked)
  if (found && !said) return found
  if (found && said) {
    const message = `The server at ${server.url} is ${NAMES[found]}, not ${NAMES[said]}.`
    throw new GraphitiError('wrong-server', message, `${CHECK_ADDRESS} Leave its kind to be detected (GRAPHITI_API).`)
  }
  const remedy = `${CHECK_ADDRESS} If a proxy hides what it is, name its kind (GRAPHITI_API: rest, mcp or episodes).`
  const message = `The server at ${server.url} is not Graphiti, so nothing is sent to it.`
  throw asked.obstacle() ?? new GraphitiError('wrong-server', message, said ? CHECK_ADDRESS : remedy)
}
