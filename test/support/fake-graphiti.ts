import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { listen } from './fake-graphiti/listen.ts'
import { answerMcp } from './fake-graphiti/mcp.ts'
import { type Answer, answerHttp, type Asked } from './fake-graphiti/routes.ts'
import { FakeGraphiti, type FakeOptions } from './fake-graphiti/server.ts'

export { directClient } from './fake-graphiti/client.ts'

/** A Graphiti server in this process, to be reached through `directClient`. */
export const fakeGraphiti = (options?: FakeOptions) => new FakeGraphiti(options)

/** Returns the size of the body. */
export function sendAnswer(response, reply: Answer) {
  if (!reply) return (response.destroy(), 0)
  const plain = typeof reply.body === 'string'
  const body = plain ? reply.body : (JSON.stringify(reply.body) ?? '')
  response.writeHead(reply.status ?? 200, {
    'content-type': plain ? 'text/plain' : 'application/json',
    ...reply.headers,
  })
  response.end(body)
  return Buffer.byteLength(body as string)
}

/** A loopback server that records its requests, and ends with the test. */
export async function serve(answer: (asked: Asked) => Answer | Promise<Answer>, port = 0) {
  const requests: (Asked & { replyBytes: number })[] = []
  async function handle(request, response) {
    const asked = {
      method: request.method,
      path: request.url,
      headers: request.headers,
      body: await text(request),
      replyBytes: 0,
    }
    requests.push(asked)
    asked.replyBytes = sendAnswer(response, await answer(asked))
  }
  let server = await listen(handle, port)
  onTestFinished(() => server.stop())
  return {
    url: server.url,
    port: server.port,
    requests,
    stop: () => server.stop(),
    /** Listens again, on the same port. */
    start: async () => void (server = await listen(handle, server.port)),
  }
}

interface ServeOptions extends FakeOptions {
  /** The bearer token that it asks for. */
  key?: string
  port?: number
  /** Answers in the server's place, as a proxy might. Where it gives `undefined`, the request goes through. */
  intercept?: (asked: Asked) => Answer | undefined
}

/** A fake over HTTP. `stop()` kills it, so that its jobs are lost, and `start()` brings it back. */
export async function serveGraphiti({ key, port, ...options }: ServeOptions = {}) {
  const fake: FakeGraphiti & Pick<ServeOptions, 'intercept'> = new FakeGraphiti(options)
  const server = await serve((asked) => {
    const intercepted = fake.intercept?.(asked)
    if (intercepted !== undefined) return intercepted
    if (key && asked.headers.authorization !== `Bearer ${key}`) return { status: 401, body: { detail: 'Unauthorized' } }
    return fake.kind === 'mcp' ? answerMcp(fake, asked) : answerHttp(fake, asked)
  }, port)
  onTestFinished(() => fake.restart())
  return Object.assign(fake, server, { stop: () => (fake.restart(), server.stop()) })
}

const STRANGERS = {
  'web page': () => ({ headers: { 'content-type': 'text/html' }, body: '<!doctype html><title>My shop</title>' }),
  'agreeable API': () => ({ body: { status: 'healthy', success: true } }),
  'chat API': ({ path }) =>
    path === '/openapi.json' ? { body: { paths: { '/messages': { post: {} } } } } : { status: 404, body: {} },
}

/** Somebody's development server on the port where Graphiti was expected. */
export const serveStranger = (kind: keyof typeof STRANGERS = 'web page', port = 0) => serve(STRANGERS[kind], port)
