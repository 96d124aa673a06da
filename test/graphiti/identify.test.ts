import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { splitRoute } from '../../main/graphiti/address.ts'
import { serve, serveGraphiti, serveStranger } from '../support/fake-graphiti.ts'
import { connect, episode, failureOf } from './connect.ts'

const KINDS = ['rest', 'mcp', 'episodes'] as const
const withText = (server) => server.requests.filter(({ body }) => body.includes('private plans'))

describe.each(KINDS)('%s', (kind) => {
  test.each(['detect', kind])('receives an episode once, with GRAPHITI_API=%s', async (graphitiApi) => {
    const server = await serveGraphiti({ kind })
    const client = await connect(server.url, { graphitiApi })
    await client.send(episode('one', { description: 'keys' }))
    expect(client.kind).toBe(kind)
    expect(server.received).toEqual([episode('one', { description: 'keys', body: expect.stringMatching(/plans\.$/) })])
  })

  test.each(KINDS.filter((other) => other !== kind))('receives no text when said to be %s', async (graphitiApi) => {
    const server = await serveGraphiti({ kind })
    expect(await failureOf(connect(server.url, { graphitiApi }))).toMatchObject({ fault: 'wrong-server' })
  })

  test('says whether the key is missing or wrong, and takes one that was pasted with "Bearer"', async () => {
    const { url } = await serveGraphiti({ kind, key: 'opensesame' })
    await expect(connect(url)).rejects.toThrow('asks for a key')
    await expect(connect(url, { graphitiKey: 'other' })).rejects.toThrow('does not accept the key')
    await expect(connect(url, { graphitiKey: 'open\nsesame' })).rejects.toThrow('line break')
    expect((await connect(url, { graphitiKey: ' Bearer opensesame\n' })).kind).toBe(kind)
  })

  test.each(['web page', 'agreeable API'] as const)('loses its port to a %s, which gets no text', async (what) => {
    const server = await serveGraphiti({ kind })
    const client = await connect(server.url)
    await server.stop()
    const stranger = await serveStranger(what, server.port)
    expect(await failureOf(client.send(episode('one')))).toMatchObject({ fault: 'wrong-server', mayHaveArrived: false })
    expect(withText(stranger)).toEqual([])
  })
})

describe.each(['web page', 'agreeable API', 'chat API'] as const)('a %s', (what) => {
  test('is not taken for Graphiti, and sees only GET requests', async () => {
    const stranger = await serveStranger(what)
    await expect(connect(stranger.url)).rejects.toThrow(`${stranger.url} is not Graphiti`)
    expect(stranger.requests.filter(({ method }) => method !== 'GET')).toEqual([])
  })

  // Any server at all may be a wrapper, so one that agrees to everything cannot be told from one.
  test.each(what === 'agreeable API' ? ['rest', 'mcp'] : KINDS)('is refused as %s too', async (graphitiApi) => {
    const stranger = await serveStranger(what)
    expect(await failureOf(connect(stranger.url, { graphitiApi }))).toMatchObject({ fault: 'wrong-server' })
  })
})

test("another program's MCP server is not taken for Graphiti", async () => {
  const server = await serveGraphiti({ kind: 'mcp' })
  const tools = [{ name: 'add_memory', inputSchema: { type: 'object', properties: { text: {} } } }]
  server.intercept = ({ body }) =>
    body.includes('tools/list') ? { body: { jsonrpc: '2.0', id: JSON.parse(body).id, result: { tools } } } : undefined
  await expect(connect(`${server.url}/mcp`)).rejects.toThrow('is not Graphiti')
})

describe('behind a proxy that passes only some routes', () => {
  const only = (routes: RegExp) => (asked) => (routes.test(asked.path) ? undefined : { status: 404 })

  test('REST is known by its health and its listing', async () => {
    const { url } = await serveGraphiti({ intercept: only(/^\/(healthcheck|episodes|messages)/) })
    expect((await connect(url)).kind).toBe('rest')
  })

  test.each(['/mcp', '/mcp/', '/MCP'])('MCP is reached when typed with %s', async (route) => {
    const { url } = await serveGraphiti({ kind: 'mcp', intercept: only(/^\/mcp$/) })
    expect((await connect(url + route)).kind).toBe('mcp')
  })

  test('a wrapper needs GRAPHITI_API, and the message says so', async () => {
    const server = await serveGraphiti({ kind: 'episodes' })
    server.intercept = ({ method }) => (method === 'POST' ? undefined : { status: 404 })
    expect((await failureOf(connect(server.url))).remedy).toContain('GRAPHITI_API:')
    await (await connect(server.url, { graphitiApi: 'episodes' })).send(episode('one'))
    expect(server.received).toHaveLength(1)
  })
})

test('an address is the same with a documented route or slashes after it', async () => {
  const route = fc.constantFrom('', '/mcp', '/sse', '/docs', '/messages', '/v1/episodes', '/healthcheck')
  const base = fc.constantFrom('http://mcp', 'https://a.test:8443', 'http://[::1]:8000/graphiti', 'http://a/team-mcp')
  const property = fc.property(base, route, fc.nat(2), (url, typed, slashes) => {
    expect(splitRoute(url + typed + '/'.repeat(slashes))).toEqual({ url, route: typed })
  })
  await fc.assert(property, { seed: 1 })
})

test('a redirect is explained, and neither key nor text follows it', async () => {
  const elsewhere = await serveGraphiti()
  const moved = { status: 307, headers: { location: `${elsewhere.url}/messages?token=abc` } }
  const front = await serve(() => moved)
  await expect(connect(front.url, { graphitiKey: 'k3y' })).rejects.toThrow(`redirects to ${elsewhere.url}/messages (`)

  for (const kind of KINDS) {
    const server = await serveGraphiti({ kind, intercept: ({ body }) => (body.includes('plans') ? moved : undefined) })
    const client = await connect(server.url, { graphitiKey: 'k3y' })
    expect(await failureOf(client.send(episode('one')))).toMatchObject({ fault: 'wrong-server', mayHaveArrived: false })
  }
  expect(elsewhere.requests).toEqual([])
})

test("the MCP server's check of the host name is explained, with a tunnel as the remedy", async () => {
  const server = await serveGraphiti({ kind: 'mcp' })
  server.intercept = ({ path }) => (path === '/mcp' ? { status: 421, body: 'Invalid Host header' } : undefined)
  expect((await failureOf(connect(server.url))).problem).toMatchObject({
    severity: 'attention',
    message: expect.stringContaining('refuses the host name'),
    remedy: expect.stringContaining(`ssh -N -L 8000:localhost:${server.port} 127.0.0.1`),
  })
})

test('a wrong address to confirm through is named as such', async () => {
  const [writer, stranger] = [await serveGraphiti({ kind: 'mcp' }), await serveStranger()]
  const error = await failureOf(connect(writer.url, { graphitiReadUrl: stranger.url }))
  expect([error.message, error.remedy]).toEqual([
    expect.stringContaining(stranger.url),
    expect.stringContaining('GRAPHITI_READ_URL'),
  ])
})
