import { Client, type FetchLike, ProtocolError, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import * as z from 'zod/mini'
import { messageOf } from '../../../shared/errors.ts'
import { CHECK_ADDRESS, firstLine, GraphitiError, SEE_SERVER_LOG } from './error.ts'
import {
  BRIEF_LISTING,
  exchange,
  IDENTIFYING,
  isWebPage,
  type Limits,
  LISTING,
  ORDINARY,
  replyError,
  type Server,
  succeeded,
} from './http.ts'

/** The server no longer knows our session: it has restarted, and its queues are gone. */
export class SessionLost extends GraphitiError {
  constructor(url: string) {
    super('unreachable', `Graphiti at ${url} has restarted.`, 'It is tried again by itself.')
  }
}

export interface McpSession {
  /** The names of each tool's arguments. */
  tools: Map<string, string[]>
  call<Shape extends z.ZodMiniType>(
    tool: string,
    input: Record<string, unknown>,
    shape: Shape,
  ): Promise<z.output<Shape>>
  ping(): Promise<void>
  close(): Promise<void>
}

const posted = z.object({
  method: z.optional(z.string()),
  params: z.optional(z.object({ name: z.optional(z.string()) })),
})
const toolFailure = z.object({ error: z.string() })

/** Puts the SDK's requests under the limits and errors of all our others. */
function boundedFetch(server: Server, listing: () => Limits): FetchLike {
  return async (_url, init = {}) => {
    // Graphiti never speaks first, so an idle stream for that is declined here.
    if (init.method === 'GET') return new Response(null, { status: 405 })
    const body = typeof init.body === 'string' ? init.body : undefined
    const { method, params } = posted.parse(JSON.parse(body ?? '{}'))
    const limits = method !== 'tools/call' ? IDENTIFYING : params?.name === 'get_episodes' ? listing() : ORDINARY
    const headers = Object.fromEntries(new Headers(init.headers))

    const reply = await exchange(server, '/mcp', { method: init.method, headers, body, limits })
    if (reply.status === 404 && headers['mcp-session-id']) throw new SessionLost(server.url)
    // The SDK would wait out its timeout on a stream that has ended without an answer.
    const unanswered = reply.status === 200 && body && !reply.body.includes('"jsonrpc"')
    if (!succeeded(reply) || isWebPage(reply) || unanswered) throw replyError(server, reply)
    const passedOn = ['content-type', 'mcp-session-id'].flatMap((name): [string, string][] => {
      const value = reply.headers[name]
      return typeof value === 'string' ? [[name, value]] : []
    })
    return new Response(reply.body.length ? reply.body : null, { status: reply.status, headers: passedOn })
  }
}

export async function openSession(server: Server): Promise<McpSession> {
  let listing = LISTING
  const fetch = boundedFetch(server, () => listing)
  const transport = new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { fetch })
  const client = new Client({ name: 'opencode-memory', version: '1' })
  const quick = { timeout: (IDENTIFYING.seconds + 1) * 1000 }

  async function explained<Result>(request: Promise<Result>, mayHaveArrived = false): Promise<Result> {
    try {
      return await request
    } catch (error) {
      server.signal?.throwIfAborted()
      if (error instanceof GraphitiError) throw error
      const message = `The server at ${server.url} does not answer as Graphiti's MCP server does (${firstLine(messageOf(error))}).`
      throw new GraphitiError('wrong-server', message, CHECK_ADDRESS, mayHaveArrived)
    }
  }

  await explained(client.connect(transport, quick))
  const { tools } = await explained(client.listTools(undefined, quick))
  // Without an output schema, the result may come only as one long text.
  if (tools.some(({ name, outputSchema }) => name === 'get_episodes' && outputSchema)) listing = BRIEF_LISTING

  return {
    tools: new Map(tools.map((tool) => [tool.name, Object.keys(tool.inputSchema.properties ?? {})])),

    async call(name, input, shape) {
      const request = { method: 'tools/call', params: { name, arguments: input } } as const
      const reply = await explained(client.request(request, { timeout: (LISTING.seconds + 1) * 1000 }), true)
      const text = reply.content.find((block) => block.type === 'text')?.text ?? ''
      if (reply.isError)
        throw new GraphitiError('refused', `Graphiti refused ${name}: ${firstLine(text)}`, SEE_SERVER_LOG)

      const result = unwrap(reply.structuredContent ?? parseOrNull(text))
      // A tool that fails still reports success, with the reason in place of its result.
      const failure = toolFailure.safeParse(result).data
      if (failure) throw new GraphitiError('failing', `Graphiti failed: ${firstLine(failure.error)}`, SEE_SERVER_LOG)
      const parsed = shape.safeParse(result)
      if (parsed.success) return parsed.data
      throw new GraphitiError(
        'wrong-server',
        `${name} at ${server.url} does not answer as Graphiti does.`,
        CHECK_ADDRESS,
        true,
      )
    },

    async ping() {
      // A refusal shows as well as an answer that the session lives.
      const answered = client.ping(quick).catch((error: unknown) => {
        if (!(error instanceof ProtocolError)) throw error
      })
      await explained(answered)
    },

    async close() {
      // The server keeps a session for ever unless it is told.
      await transport.terminateSession().catch(() => {})
      await client.close()
    },
  }
}

function unwrap(content: unknown): unknown {
  return content && typeof content === 'object' && 'result' in content ? content.result : content
}

function parseOrNull(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return null
  }
}
