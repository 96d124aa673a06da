import { randomBytes, timingSafeEqual } from 'node:crypto'
import { type EventEmitter, once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { messageOf, UserError } from '../../shared/errors.ts'
import { callMethod } from '../engine/api.ts'
import type { Context } from '../engine/context.ts'
import { replyTo } from '../engine/reply.ts'
import { windowFile } from '../engine/window-files.ts'

const MOST_BODY_BYTES = 1_000_000
/** Any port, since an SSH tunnel or a container may map ours to another. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

/** Serves the window and the API on loopback, to whoever has this run's token. */
export async function serveWindow(context: () => Context, changes: EventEmitter, port: number) {
  const token = randomBytes(24).toString('base64url')
  const isToken = (given = '') =>
    Buffer.byteLength(given) === token.length && timingSafeEqual(Buffer.from(given), Buffer.from(token))

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const refuse = (status: number, reason: string) =>
      response.writeHead(status, { 'content-type': 'text/plain', connection: 'close' }).end(reason)
    const { host = '', origin, authorization } = request.headers
    if (!LOOPBACK_HOST.test(host)) return refuse(403, 'This window is served to localhost only.')
    if (origin && origin !== `http://${host}`) return refuse(403, 'Other sites may not use this window.')

    const url = new URL(request.url ?? '/', `http://${host}`)
    const method = /^\/api\/(\w+)$/.exec(url.pathname)?.[1]
    // Scripts and styles hold nothing private, and a browser cannot add a token to their requests.
    const guarded = method || ['/', '/index.html', '/events'].includes(url.pathname)
    if (guarded && !isToken(authorization?.replace(/^Bearer /, '') ?? url.searchParams.get('token') ?? '')) {
      return refuse(401, 'Open the address that `watch --ui` printed, with its token.')
    }

    if (method) {
      if (request.method !== 'POST') return refuse(405, 'Use POST.')
      if (!(Number(request.headers['content-length']) <= MOST_BODY_BYTES)) {
        return refuse(413, 'A request must state its length, of 1 MB at most.')
      }
      const input = await json(request).catch(() => undefined)
      if (input === undefined) return refuse(400, 'The request is not JSON.')
      const reply = await replyTo(() => callMethod(context(), method, input))
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply))
    }
    if (url.pathname === '/events') {
      const tell = () => response.writableNeedDrain || response.write('data: changed\n\n')
      response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' })
      tell()
      changes.on('change', tell)
      return response.on('close', () => changes.off('change', tell))
    }
    const file = await windowFile(url.pathname)
    return file ? response.writeHead(200, file.headers).end(file.body) : refuse(404, 'There is no such page.')
  }

  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()))
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening')
  } catch (error) {
    throw new UserError(`Cannot serve the window on port ${port}: ${messageOf(error)}.`)
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    close: () => server.close().closeAllConnections(),
  }
}
