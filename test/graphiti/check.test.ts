import { expect, test } from 'vitest'
import { checkGraphiti, connectGraphiti } from '../../main/graphiti/clients/index.ts'
import { testContext } from '../support/context.ts'
import { serveGraphiti, serveStranger } from '../support/fake-graphiti.ts'
import { toolAnswer } from '../support/fake-graphiti/mcp.ts'
import { testHome } from '../support/home.ts'

function check(variables) {
  const { context } = testContext(testHome(variables))
  return checkGraphiti(context, context.config())
}

test.each([
  [{ kind: 'rest' }, ['ok', 'ok']],
  [{ kind: 'mcp', backend: 'neo4j' }, ['ok', 'ok']],
  [{ kind: 'mcp', backend: 'falkordb' }, ['ok', 'warning']],
  [{ kind: 'mcp', backend: 'neo4j', release: '1.0.2' }, ['warning', 'ok']],
  [{ kind: 'episodes' }, ['ok', 'warning']],
] as const)('%o gives %o, and nothing is written', async (options, results) => {
  const server = await serveGraphiti(options)
  const checks = await check({ GRAPHITI_API_URL: server.url })
  expect(checks.map(({ result }) => result)).toEqual(results)
  expect(checks.filter(({ result, remedy }) => result !== 'ok' && !remedy)).toEqual([])
  expect(server.received).toEqual([])
})

test('a wrapper is confirmed through GRAPHITI_READ_URL', async () => {
  const [wrapper, reader] = [await serveGraphiti({ kind: 'episodes' }), await serveGraphiti()]
  const [, readBack] = await check({ GRAPHITI_API_URL: wrapper.url, GRAPHITI_READ_URL: reader.url })
  expect(readBack).toMatchObject({ result: 'ok', detail: expect.stringContaining(reader.url) })
})

test.each([
  ['rest', ({ path }) => (path.startsWith('/episodes') ? { status: 500 } : undefined)],
  [
    'mcp',
    (asked) => (asked.body.includes('tools/call') ? toolAnswer(asked, { result: { error: 'Down' } }) : undefined),
  ],
] as const)('%s fails the check when it says healthy with its database down', async (kind, intercept) => {
  const { url } = await serveGraphiti({ kind, intercept })
  expect(await check({ GRAPHITI_API_URL: url })).toMatchObject([
    { result: 'ok' },
    { result: 'failed', remedy: expect.stringContaining('database') },
  ])
})

test('a server that is not Graphiti fails the check', async () => {
  const { url } = await serveStranger()
  expect(await check({ GRAPHITI_API_URL: url })).toMatchObject([
    { result: 'failed', detail: expect.stringContaining('is not Graphiti') },
  ])
})

test('with GRAPHITI_API=none, no server is contacted', async () => {
  const server = await serveGraphiti()
  const { context } = testContext(testHome({ GRAPHITI_API: 'none', GRAPHITI_API_URL: server.url }))
  expect(await checkGraphiti(context, context.config())).toMatchObject([{ result: 'ok' }])
  await expect(connectGraphiti(context)).rejects.toThrow('stays on this computer')
  expect(server.requests).toEqual([])
})
