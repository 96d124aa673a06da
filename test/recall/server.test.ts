import { existsSync, readdirSync, renameSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { runCli, startCli } from '../support/cli.ts'
import { serve } from '../support/fake-graphiti.ts'
import { testHome } from '../support/home.ts'
import { makeProject } from '../support/opencode.ts'
import { testStore } from '../support/store.ts'
import { mcpClient, SHOP } from './agent.ts'

test('it lists read-only tools before touching the memory, then serves the folder that it runs in', async () => {
  const home = testHome()
  const directory = makeProject(home, 'shop')
  const session = testStore(home).session({ directory })
  session.turn('Floats or cents?', 'Cents.')
  const { client, ask } = await mcpClient(home, directory)

  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name)).toEqual(['search_memory', 'read_memory', 'recent_memory'])
  for (const tool of tools) {
    expect(tool).toMatchObject({
      annotations: { readOnlyHint: true },
      description: expect.stringMatching(/\d+ tokens/),
    })
  }
  expect(tools[0].inputSchema.required).toEqual(['query'])
  expect(existsSync(home.memoryFile)).toBe(false)

  expect((await ask('search_memory', { query: 'cents' })).text).toContain('Floats or cents?')
  expect(await ask('search_memory', { query: ' ' })).toMatchObject({
    isError: true,
    text: expect.stringContaining('query'),
  })
  expect(await ask('read_memory', { session: 'nope' })).toMatchObject({ isError: true })
  session.turn('Which currency?', 'Euros.')
  expect((await ask('recent_memory')).text).toContain('Euros.')

  // As when a damaged file is set aside.
  const folder = dirname(home.memoryFile)
  renameSync(folder, join(home.path, 'set-aside'))
  expect((await ask('read_memory', { session: session.id })).text).toContain('Euros.')
  expect(readdirSync(folder)).toContain('state.db')
})

test('five servers index a new memory at once, and agree', async () => {
  const home = testHome()
  const store = testStore(home)
  for (let index = 0; index < 40; index++) store.session({ title: `Task ${index}` }).turn(`Fix widget${index}`)
  const agents = await Promise.all([1, 2, 3, 4, 5].map(() => mcpClient(home, home.path, ['--directory', SHOP])))
  const answers = await Promise.all(agents.map(({ ask }) => ask('search_memory', { query: 'widget7' })))
  expect(answers[0].text.match(/Fix widget\d+/g)).toEqual(['Fix widget7'])
  expect(answers).toEqual(agents.map(() => answers[0]))
})

/** Sends a session's first requests without waiting for the answers. */
function startSearch(home) {
  const server = startCli(home, ['mcp', '--directory', SHOP])
  const clientInfo = { name: 'test', version: '1' }
  const messages = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'search_memory', arguments: { query: 'hello' } } },
  ]
  server.child.stdin.write('not JSON\n')
  for (const message of messages) server.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  return server
}

test('it exits when its input closes, even while it waits for Graphiti', async () => {
  const graphiti = await serve(() => new Promise(() => {}))
  const home = testHome({ GRAPHITI_API_URL: graphiti.url })
  testStore(home).session().turn('Hello')
  await runCli(home, ['add', SHOP])
  const { child, exited } = startSearch(home)
  await expect.poll(() => graphiti.requests.length).toBeGreaterThan(0)
  child.stdin.end()
  expect(await exited).toMatchObject({ code: 0 })
})

test('requests that were piped in are answered, with nothing else on stdout', async () => {
  const { child, exited } = startSearch(testHome())
  child.stdin.end()
  const replies = (await exited).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  expect(replies).toMatchObject([
    { id: 1 },
    { id: 2, result: { content: [{ text: expect.stringContaining('Nothing') }] } },
  ])
})
