import { once } from 'node:events'
import { connect } from 'node:net'
import { messageOf } from '../../../shared/errors.ts'

export interface Server {
  url: string
  username: string
  password: string | null
  /** At the default address, where nobody promised us a server. */
  optional: boolean
}

export const LIMITS = {
  replyBytes: 64 * 2 ** 20,
  replyMs: 30_000,
  connectMs: 10_000,
  frameCharacters: 16 * 2 ** 20,
  /** The slowest heartbeat of any version comes every 30 s. */
  silenceMs: 70_000,
  firstRetryMs: 250,
  longestRetryMs: 30_000,
  listingMs: 60_000,
}
export type Limits = typeof LIMITS

/** `absent` is a route or a session that the server does not have; `reply` is an answer that cannot be used. */
type Failure = 'unreachable' | 'password' | 'absent' | 'reply'

/** Its message completes "The OpenCode server at <url> …", and never quotes the server. */
export class ServerError extends Error {
  readonly kind: Failure
  readonly status: number | undefined

  constructor(kind: Failure, message: string, status?: number) {
    super(message)
    this.kind = kind
    this.status = status
  }
}

export const failedWith = (error: unknown, ...kinds: Failure[]): error is ServerError =>
  error instanceof ServerError && kinds.includes(error.kind)

/** Read-only requests to one server, for as long as one connection to it lasts. */
export class Link {
  readonly server: Server
  readonly limits: Limits
  readonly signal: AbortSignal
  #challenged = false

  constructor(server: Server, signal: AbortSignal, limits: Limits = LIMITS) {
    this.server = server
    this.signal = signal
    this.limits = limits
  }

  /** Throws unless the port takes connections. A bare socket, so that an absent server never makes us load `fetch`. */
  async knock(): Promise<void> {
    const { hostname, port, protocol } = new URL(this.server.url)
    const socket = connect(port ? Number(port) : protocol === 'https:' ? 443 : 80, hostname.replace(/^\[|\]$/g, ''))
    try {
      await this.#within(this.limits.connectMs, (signal) => once(socket, 'connect', { signal }))
    } finally {
      socket.destroy()
    }
  }

  /** A successful response of the given type. Its body is the caller's to read or cancel. */
  async open(path: string, type: string, signal: AbortSignal): Promise<Response> {
    const { url, username, password } = this.server
    const signed = this.#challenged
    const headers: Record<string, string> = { accept: type }
    if (signed) headers.authorization = `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`
    const response = await fetch(url + path, { headers, signal, redirect: 'manual' })
    if (response.ok && response.headers.get('content-type')?.toLowerCase().startsWith(type)) return response
    await response.body?.cancel()
    if (response.status !== 401) throw refusal(response.status)
    // 1.x asks for Basic. 2.x names no scheme.
    if (!/\bbasic\b/i.test(response.headers.get('www-authenticate') ?? 'basic')) throw refusal(401)
    if (!password) throw new ServerError('password', 'asks for a password')
    if (signed) throw new ServerError('password', 'refuses the user name or password')
    this.#challenged = true
    return this.open(path, type, signal)
  }

  json(path: string): Promise<{ body: unknown; headers: Headers }> {
    return this.#within(this.limits.replyMs, async (signal) => {
      const response = await this.open(path, 'application/json', signal)
      const text = await this.#textOf(response)
      try {
        return { body: JSON.parse(text) as unknown, headers: response.headers }
      } catch {
        throw new ServerError('reply', 'answers with broken JSON')
      }
    })
  }

  /** Counted after decompression, so that a small reply cannot unpack into a huge one. */
  async #textOf({ body }: Response): Promise<string> {
    const chunks: Uint8Array[] = []
    let size = 0
    for await (const chunk of body ?? []) {
      size += chunk.length
      if (size > this.limits.replyBytes) {
        throw new ServerError('reply', `sends a reply of over ${this.limits.replyBytes / 2 ** 20} MB`)
      }
      chunks.push(chunk)
    }
    return Buffer.concat(chunks).toString()
  }

  // Not AbortSignal.any, which on Node 20 keeps something of every call alive for as long as the link's own signal.
  async #within<Result>(ms: number, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.signal.throwIfAborted()
    const attempt = new AbortController()
    const abort = () => attempt.abort()
    const timer = setTimeout(abort, ms)
    this.signal.addEventListener('abort', abort)
    try {
      return await work(attempt.signal)
    } catch (error) {
      this.signal.throwIfAborted()
      if (attempt.signal.aborted) throw new ServerError('unreachable', `does not finish answering in ${ms / 1000} s`)
      throw asServerError(error)
    } finally {
      clearTimeout(timer)
      this.signal.removeEventListener('abort', abort)
    }
  }
}

export function asServerError(error: unknown): ServerError {
  return error instanceof ServerError
    ? error
    : new ServerError('unreachable', `cannot be reached (${messageOf(error)})`)
}

function refusal(status: number): ServerError {
  // OpenCode answers an unknown path with its web page and 200.
  if (status < 300 || status === 404) return new ServerError('absent', 'does not answer as OpenCode does', status)
  if (status < 400) return new ServerError('reply', `redirects elsewhere (HTTP ${status})`, status)
  return new ServerError(status > 501 || status === 429 ? 'unreachable' : 'reply', `answers HTTP ${status}`, status)
}
