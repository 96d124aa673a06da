import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import * as z from 'zod/mini'
import { messageOf } from '../../../shared/errors.ts'
import { CHECK_ADDRESS, type Fault, firstLine, GraphitiError, SEE_SERVER_LOG } from './error.ts'
import { withoutLongStrings } from './long-strings.ts'

export interface Server {
  /** Without a trailing slash. */
  url: string
  key: string | null
  signal?: AbortSignal
}

export interface Limits {
  megabytes: number
  seconds: number
  /** Long strings are of no use to the caller, and come back empty. */
  brief?: boolean
}

export const ORDINARY: Limits = { megabytes: 16, seconds: 60 }
export const IDENTIFYING: Limits = { megabytes: 16, seconds: 10 }
/** Upstream lists episodes with their whole text: 5,000 full ones are 41 MB on REST and 82 MB on MCP. */
export const LISTING: Limits = { megabytes: 200, seconds: 120 }
export const BRIEF_LISTING: Limits = { ...LISTING, brief: true }

interface Request {
  method?: string
  headers?: OutgoingHttpHeaders
  body?: string
  limits?: Limits
}

export interface Reply {
  status: number
  headers: IncomingHttpHeaders
  body: Buffer<ArrayBuffer>
}

/**
 * One request, with no redirect followed and no retry. It has a connection of its own: a reused one can turn out
 * to be closed, and then nobody knows whether the request arrived.
 */
export async function exchange(server: Server, path: string, request: Request = {}): Promise<Reply> {
  const { body, method = body ? 'POST' : 'GET', limits = ORDINARY } = request
  const secure = server.url.startsWith('https:')
  const transport = secure ? await import('node:https') : await import('node:http')
  const headers = { accept: 'application/json', ...request.headers, ...authorization(server) }
  server.signal?.throwIfAborted()
  // Node would go to port 80 instead.
  if (new URL(server.url).port === '0') throw unreachable(server, 'nothing can listen on port 0', false)

  const outgoing = transport.request(server.url + path, { method, headers, agent: false, signal: server.signal })
  let connected = false
  let late = false
  const deadline = setTimeout(() => ((late = true), outgoing.destroy()), limits.seconds * 1000)
  outgoing.on('socket', (socket) => socket.once(secure ? 'secureConnect' : 'connect', () => (connected = true)))
  try {
    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on('response', resolve).on('error', reject).end(body)
    })
    const received = await readWithin(server, incoming, limits)
    return { status: incoming.statusCode ?? 0, headers: incoming.headers, body: received }
  } catch (error) {
    server.signal?.throwIfAborted()
    if (error instanceof GraphitiError) throw error
    const cause = late ? `no complete answer in ${limits.seconds} s` : firstLine(messageOf(error))
    throw unreachable(server, cause, connected)
  } finally {
    clearTimeout(deadline)
    outgoing.destroy()
  }
}

function unreachable({ url }: Server, cause: string, connected: boolean): GraphitiError {
  const message = `Graphiti at ${url} ${connected ? 'stopped answering' : 'cannot be reached'} (${cause}).`
  return new GraphitiError('unreachable', message, `Start the server. ${CHECK_ADDRESS}`, connected)
}

function authorization({ key }: Server): OutgoingHttpHeaders {
  if (!key) return {}
  if (/[^ -~]/.test(key)) {
    const message = 'The Graphiti key holds a line break or a character outside ASCII.'
    throw new GraphitiError('unauthorized', message, 'Paste the key again (GRAPHITI_API_KEY).')
  }
  return { authorization: `Bearer ${key.replace(/^bearer +/i, '')}` }
}

async function readWithin(
  server: Server,
  incoming: IncomingMessage,
  { megabytes, brief }: Limits,
): Promise<Reply['body']> {
  const sift = brief ? withoutLongStrings() : undefined
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    size += chunk.length
    if (Math.max(size, Number(incoming.headers['content-length'] ?? 0)) > megabytes * 1e6) {
      const remedy = `${CHECK_ADDRESS} If it is right, the group has outgrown what this server can list: use the built-in Graphiti on the same database.`
      throw new GraphitiError('failing', `The reply from ${server.url} is larger than ${megabytes} MB.`, remedy, true)
    }
    chunks.push(sift?.(chunk) ?? chunk)
  }
  return Buffer.concat(chunks)
}

export const succeeded = (reply: Reply) => reply.status >= 200 && reply.status < 300
export const isWebPage = (reply: Reply) => /html/i.test(reply.headers['content-type'] ?? '')

/** The reply's JSON, if it has this shape. */
export function jsonAs<Shape extends z.ZodMiniType>(shape: Shape, reply: Reply): z.output<Shape> | undefined {
  try {
    return shape.safeParse(JSON.parse(reply.body.toString())).data
  } catch {
    return undefined
  }
}

// FastAPI's two forms. The second also quotes the input, which must stay out of messages.
const refusal = z.object({
  detail: z.union([z.string(), z.array(z.object({ loc: z.array(z.unknown()), msg: z.string() }))]),
})

function statusText(server: Server, reply: Reply): string {
  const detail = jsonAs(refusal, reply)?.detail ?? ''
  const text = typeof detail === 'string' ? detail : detail.map(({ loc, msg }) => `${loc.join('.')}: ${msg}`).join('; ')
  const said = firstLine(server.key ? text.replaceAll(server.key, '…') : text)
  return `HTTP ${reply.status}${said && `: ${said}`}`
}

/** What an unexpected reply means. */
export function replyError(server: Server, reply: Reply): GraphitiError {
  const { status } = reply
  const error = (fault: Fault, what: string, remedy: string, mayHaveArrived = false) => {
    const message = `The server at ${server.url} ${what} (${statusText(server, reply)}).`
    return new GraphitiError(fault, message, remedy, mayHaveArrived)
  }
  if (status < 300) {
    const what = isWebPage(reply) ? 'answers with a web page, not as Graphiti' : 'does not answer as Graphiti does'
    return error('wrong-server', what, CHECK_ADDRESS, true)
  }
  if (status < 400) {
    const target = firstLine(reply.headers.location ?? 'another address').replace(/[?#].*/, '')
    // 303 is how a server says "done, see there".
    return error(
      'wrong-server',
      `redirects to ${target}`,
      `Redirects are not followed. ${CHECK_ADDRESS}`,
      status === 303,
    )
  }
  // A web firewall answers so to one text that looks like an attack, as SQL or a shell command may.
  if (status === 403 && isWebPage(reply)) {
    const remedy = 'Look at the log of the firewall or proxy in front of it, and at the key (GRAPHITI_API_KEY).'
    return error('refused', 'is behind a proxy that forbids the request', remedy)
  }
  if (status === 401 || status === 403) {
    const what = server.key ? 'does not accept the key' : 'asks for a key'
    return error('unauthorized', what, 'Set the Graphiti key in the settings (GRAPHITI_API_KEY).')
  }
  if (status === 404 || status === 405 || status === 501) {
    return error('wrong-server', "lacks one of Graphiti's routes", CHECK_ADDRESS)
  }
  if (status === 421) {
    const { hostname, port } = new URL(server.url)
    const remedy = `Graphiti's MCP server answers only to localhost with a port, and has no setting for that. Open a tunnel, such as "ssh -N -L 8000:localhost:${port || 8000} ${hostname}", and use http://localhost:8000.`
    return error('wrong-server', 'refuses the host name that it is called by', remedy)
  }
  if (status === 408 || status === 429 || status === 503) {
    return error('busy', 'cannot take requests now', 'It is tried again by itself.')
  }
  if (status < 500) return error('refused', 'refused the request', SEE_SERVER_LOG)
  if (status === 502 || status === 504) {
    return error('unreachable', 'gets no answer from Graphiti', 'Start the Graphiti server behind that proxy.', true)
  }
  return error('failing', 'failed', SEE_SERVER_LOG, true)
}

/** A GET, or with `json` a POST, whose reply must be a success of this shape. */
export async function call<Shape extends z.ZodMiniType>(
  server: Server,
  path: string,
  shape: Shape,
  { json, limits }: { json?: object; limits?: Limits } = {},
): Promise<z.output<Shape>> {
  const reply = await exchange(server, path, { limits, ...(json && jsonBody(json)) })
  const data = succeeded(reply) ? jsonAs(shape, reply) : undefined
  if (data === undefined) throw replyError(server, reply)
  return data
}

export function jsonBody(json: object): Request {
  return { body: JSON.stringify(json), headers: { 'content-type': 'application/json' } }
}
