import { Socket } from 'node:net'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { builtinClient } from '../../main/graphiti/clients/builtin.ts'
import { exchange } from '../../main/graphiti/clients/http.ts'
import { serveGraphiti } from '../support/fake-graphiti.ts'
import { listen } from '../support/fake-graphiti/listen.ts'
import { toolAnswer } from '../support/fake-graphiti/mcp.ts'
import { connect, episode, failureOf } from './connect.ts'

const onText = (answer) => (asked) => (asked.body.includes('private plans') ? answer : undefined)

describe.each(['rest', 'mcp', 'episodes'] as const)('a send to %s', (kind) => {
  async function failedSend(options) {
    const server = await serveGraphiti({ kind })
    const client = await connect(server.url)
    Object.assign(server, options)
    const error = await failureOf(client.send(episode('one')))
    expect(server.requests.filter(({ body }) => body.includes('private plans'))).toHaveLength(1)
    return error
  }

  test.each(['request', 'reply'])('whose %s is lost may have arrived, and is not repeated', async (lost) => {
    expect(await failedSend({ lose: [lost] })).toMatchObject({ fault: 'unreachable', mayHaveArrived: true })
  })

  test.each([
    [401, 'unauthorized', false],
    [413, 'refused', false],
    [429, 'busy', false],
    [500, 'failing', true],
    [503, 'busy', false],
    [504, 'unreachable', true],
  ])('that gets HTTP %i is %s; may have arrived: %s', async (status, fault, mayHaveArrived) => {
    expect(await failedSend({ intercept: onText({ status }) })).toMatchObject({ fault, mayHaveArrived })
  })

  test('that gets a login page is no success', async () => {
    const page = { headers: { 'content-type': 'text/html' }, body: '<html>Sign in</html>' }
    expect((await failedSend({ intercept: onText(page) })).message).toContain('web page')
  })

  test('that is refused gives the reason without the text that the server quotes', async () => {
    const detail = [{ loc: ['body', 'name'], msg: 'Too long', input: 'Our private plans' }]
    const { message } = await failedSend({ intercept: onText({ status: 422, body: { detail } }) })
    expect(message).toMatch(/refused the request \(HTTP 422: body\.name: Too long\)\.$/)
  })

  test('surely did not arrive while the server is down, and works after its restart', async () => {
    const server = await serveGraphiti({ kind })
    const client = await connect(server.url)
    await server.stop()
    const error = await failureOf(client.send(episode('one')))
    expect(error).toMatchObject({ mayHaveArrived: false, problem: { severity: 'offline' } })
    expect(error.message).toContain('ECONNREFUSED')

    await server.start()
    await client.send(episode('two'))
    expect(server.received.map(({ name }) => name)).toEqual(['two'])
  })
})

describe('MCP', () => {
  test('takes an error inside a successful result for a failure', async () => {
    const server = await serveGraphiti({ kind: 'mcp' })
    const client = await connect(server.url)
    server.intercept = (asked) =>
      asked.body.includes('tools/call') ? toolAnswer(asked, { result: { error: 'Connection refused' } }) : undefined
    for (const request of [() => client.send(episode('one')), () => client.list('shop_1')]) {
      await expect(request()).rejects.toThrow('Graphiti failed: Connection refused')
    }
  })

  test('does not wait on a stream that ends without its answer', async () => {
    const empty = { headers: { 'content-type': 'text/event-stream' }, body: ': ping\n\n' }
    const client = await connect((await serveGraphiti({ kind: 'mcp', intercept: onText(empty) })).url)
    expect(await failureOf(client.send(episode('one')))).toMatchObject({ mayHaveArrived: true })
  })

  test('does not repeat a write that meets a restart', async () => {
    const server = await serveGraphiti({ kind: 'mcp' })
    server.intercept = ({ body }) => {
      if (body.includes('private plans')) server.restart()
      return undefined
    }
    const error = await failureOf((await connect(server.url)).send(episode('one')))
    expect(error).toMatchObject({ message: expect.stringContaining('has restarted'), mayHaveArrived: false })
    expect(server.received).toEqual([])
  })

  test.each([
    ['current', { previous_episode_uuids: [], reference_time: '2026-01-01T00:00:00.000Z' }],
    ['1.0.2', {}],
  ] as const)('gives release %s the arguments that it lists, and never a uuid', async (release, further) => {
    const server = await serveGraphiti({ kind: 'mcp', release })
    await (await connect(server.url)).send(episode('one'))
    expect(JSON.parse(server.requests.at(-1).body).params.arguments).toEqual({
      name: 'one',
      episode_body: 'user: Our private plans.',
      group_id: 'shop_1',
      source: 'message',
      source_description: '',
      ...further,
    })
  })

  test('holds no stream open, and ends its session', async () => {
    const server = await serveGraphiti({ kind: 'mcp' })
    await (await connect(`${server.url}/mcp`)).close()
    expect(server.requests.map(({ method }) => method)).toEqual(['POST', 'POST', 'POST', 'DELETE'])
  })
})

describe('the built-in server', () => {
  test('is followed to its new port and token', async () => {
    const first = await serveGraphiti({ kind: 'builtin', key: 'old' })
    let address = { url: first.url, token: 'old' }
    const client = await builtinClient(() => address)
    await first.stop()
    expect(await failureOf(client.send(episode('one')))).toMatchObject({ fault: 'starting' })
    address = null
    expect(await failureOf(client.list('shop_1'))).toMatchObject({ fault: 'starting' })

    const second = await serveGraphiti({ kind: 'builtin', key: 'new' })
    address = { url: second.url, token: 'new' }
    await client.send(episode('one', { session: 'ses_1' }))
    expect(second.received).toEqual([episode('one', { session: 'ses_1' })])
  })

  test('tells stored, failed, working and lost episodes apart', async () => {
    const server = await serveGraphiti({
      kind: 'builtin',
      jobMs: null,
      fails: ({ name }) => name === 'bad' && 'service',
    })
    const client = await builtinClient(() => ({ url: server.url, token: 'any' }))
    const sent = ['good', 'bad', 'slow'].map((name) => episode(name))
    for (const each of sent) await client.send(each)
    server.step()
    server.step()
    expect(await client.find('shop_1', [...sent, episode('lost')])).toMatchObject({
      stored: [{ name: 'good', tokens: { output: 100 } }],
      failed: [{ name: 'bad', fault: 'service' }],
      working: ['slow'],
    })
  })
})

test.each(['http', 'https'])('port 0 is refused without a connection, over %s', async (scheme) => {
  const connecting = vi.spyOn(Socket.prototype, 'connect').mockImplementation(() => {
    throw new Error('It tried to connect')
  })
  onTestFinished(() => connecting.mockRestore())
  expect(await failureOf(exchange({ url: `${scheme}://127.0.0.1:0`, key: null }, '/'))).toMatchObject({
    fault: 'unreachable',
    mayHaveArrived: false,
    message: expect.stringContaining('nothing can listen on port 0'),
  })
  expect(connecting).not.toHaveBeenCalled()
})

describe('a reply', () => {
  async function askOf(handler, limits, signal?) {
    const server = await listen(handler)
    onTestFinished(server.stop)
    return failureOf(exchange({ url: server.url, key: null, signal }, '/', { limits }))
  }

  test.each([
    ['never starts', () => {}],
    ['never ends', (_request, response) => void response.write('[')],
  ])('that %s is given up', async (_how, handler) => {
    const error = await askOf(handler, { megabytes: 1, seconds: 0.3 })
    expect(error.message).toContain('no complete answer in 0.3 s')
  })

  test('that pours on is refused at the size limit', async () => {
    const pour = (_request, response) =>
      void response.write(Buffer.alloc(65_536), (error) => error || pour(null, response))
    expect((await askOf(pour, { megabytes: 1, seconds: 50 })).message).toContain('larger than 1 MB')
  })

  test('that announces too much is refused at once', async () => {
    const announce = (_request, response) => void response.writeHead(200, { 'content-length': 5e9 }).write('[')
    expect((await askOf(announce, { megabytes: 1, seconds: 50 })).message).toContain('larger than 1 MB')
  })

  test('is not waited for after an abort', async () => {
    const stop = new AbortController()
    const reason = new Error('Stopping')
    expect(await askOf(() => stop.abort(reason), { megabytes: 1, seconds: 50 }, stop.signal)).toBe(reason)
  })
})
