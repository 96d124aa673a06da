import { type Answer, type Asked, episodeFrom, upstreamEpisode, upstreamFact } from './routes.ts'
import type { FakeGraphiti } from './server.ts'

const OLD_ARGUMENTS = ['name', 'episode_body', 'group_id', 'source', 'source_description', 'uuid']
const NEW_ARGUMENTS = ['reference_time', 'previous_episode_uuids', 'custom_extraction_instructions', 'saga']

/** Each tool's arguments and what it does. A null result is never answered. */
function tools(fake: FakeGraphiti) {
  return {
    add_memory: {
      takes: fake.release === '1.0.2' ? OLD_ARGUMENTS : [...OLD_ARGUMENTS, ...NEW_ARGUMENTS],
      run(fields) {
        const episode = episodeFrom(fields)
        if (Number.isNaN(episode.time)) return { result: { error: 'Invalid reference_time' } }
        return fake.accept(episode) ? { result: { message: `Episode '${episode.name}' queued` } } : null
      },
    },
    get_episodes: {
      takes: ['group_ids', 'max_episodes'],
      run({ group_ids, max_episodes = 10 }) {
        const episodes = group_ids.flatMap((group) => fake.listedByMcp(group)).slice(0, max_episodes)
        return { result: { episodes: episodes.map(upstreamEpisode) } }
      },
    },
    search_memory_facts: {
      takes: ['query', 'group_ids', 'max_facts'],
      run({ query, group_ids, max_facts = 10 }) {
        const facts = group_ids.flatMap((group) => fake.database.search(group, query, max_facts))
        return { result: { facts: facts.map(upstreamFact) } }
      },
    },
    get_status: { takes: [], run: () => ({ status: 'ok', message: `Connected to ${fake.backend} database` }) },
  }
}

function toolResult(structuredContent, structured = true) {
  const text = JSON.stringify(structuredContent.result ?? structuredContent, null, 2)
  return { content: [{ type: 'text', text }], ...(structured && { structuredContent }), isError: false }
}

/** A reply to a JSON-RPC request, as the one event of a stream. */
function event(id, result, headers = {}): Answer {
  const body = `event: message\r\ndata: ${JSON.stringify({ jsonrpc: '2.0', id, result })}\r\n\r\n`
  return { headers: { 'content-type': 'text/event-stream', ...headers }, body }
}

/** The answer that a tool gives with this result, for tests that make one fail. */
export const toolAnswer = ({ body }: Asked, result) => event(JSON.parse(body).id, toolResult(result))

export function answerMcp(fake: FakeGraphiti, { method: verb, path, headers, body }: Asked): Answer {
  if (path === '/health') return { body: { status: 'healthy', service: 'graphiti-mcp' } }
  if (path === '/mcp/') return { status: 307, headers: { location: `http://${String(headers.host)}/mcp` } }
  if (path !== '/mcp') return { status: 404, body: 'Not Found' }
  if (!/^(localhost|127\.0\.0\.1):\d+$/.test(String(headers.host))) return { status: 421, body: 'Invalid Host header' }
  if (verb === 'POST' && !/json.*event-stream|event-stream.*json/.test(String(headers.accept))) return { status: 406 }

  const { id, method, params } = JSON.parse(body || '{}')
  const session = `life-${fake.life}`
  if (method === 'initialize') {
    const serverInfo = { name: 'Graphiti Agent Memory', version: '1.28.1' }
    const result = { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo }
    return event(id, result, { 'mcp-session-id': session })
  }
  if (headers['mcp-session-id'] !== session) return { status: headers['mcp-session-id'] ? 404 : 400 }
  if (id === undefined) return { status: verb === 'DELETE' ? 200 : 202 }
  if (method === 'ping') return event(id, {})
  if (method === 'tools/list') {
    const schema = (takes) => ({ type: 'object', properties: Object.fromEntries(takes.map((name) => [name, {}])) })
    const describe = ([name, { takes }]) => ({
      name,
      inputSchema: schema(takes),
      ...(fake.structured && { outputSchema: schema([]) }),
    })
    return event(id, { tools: Object.entries(tools(fake)).map(describe) })
  }
  const tool = tools(fake)[params.name]
  if (!tool) return event(id, { content: [{ type: 'text', text: `Unknown tool: ${params.name}` }], isError: true })
  const result = tool.run(params.arguments)
  return result && event(id, toolResult(result, fake.structured))
}
