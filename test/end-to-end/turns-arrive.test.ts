import { describe, expect, test } from 'vitest'
import { cliJson, runCli, startCli } from '../support/cli.ts'
import { serveGraphiti } from '../support/fake-graphiti.ts'
import { testHome } from '../support/home.ts'
import { LINES, makeProject, realOpenCode } from '../support/opencode.ts'

const WHILE_WATCHING = { timeout: 2000, interval: 20 }

/** Reads a file before it answers, so that each turn has two model calls and a tool between them. */
const script = ({ prompt, results, tools }) =>
  results.length
    ? `Settled: ${prompt.split(' ').at(-1)}.`
    : { tool: 'read', input: { [tools.includes('bash') ? 'filePath' : 'path']: 'README.md' } }

async function setUp(line, { storeHidden = false } = {}) {
  const graphiti = await serveGraphiti()
  const home = testHome({ GRAPHITI_API_URL: graphiti.url })
  const theirs = storeHidden ? testHome() : home
  const openCode = await realOpenCode(theirs, line, { script })
  const shop = makeProject(theirs, 'shop', { remote: 'git@example.invalid:acme/shop.git' })
  const notes = makeProject(theirs, '笔记 notes', { git: false })
  const server = await openCode.serve()
  Object.assign(home.env, server.env)

  /** The topics of the turns that reached Graphiti, repeats included. */
  const arrived = ({ group = '' } = {}) =>
    graphiti.received
      .filter((episode) => !group || episode.group === group)
      .flatMap((episode) => [...episode.body.matchAll(/Decide on (\w+)[^]*?Settled: \1\./g)].map((match) => match[1]))
      .sort()

  async function watch() {
    const watcher = startCli(home, ['watch', shop, notes])
    await expect.poll(() => watcher.output.stderr).toContain('Watching')
    return watcher
  }

  async function expectInGroups(inShop, inNotes) {
    const synced = await runCli(home, ['sync', shop, notes])
    expect(synced.code, synced.stderr).toBe(0)
    const { projects, problems, totals } = await cliJson(home, ['status'])
    const groupOf = (directory) => projects.find((project) => project.directory === directory).group
    expect(arrived({ group: groupOf(shop) })).toEqual(inShop.sort())
    expect(arrived({ group: groupOf(notes) })).toEqual(inNotes.sort())
    expect(arrived()).toHaveLength(inShop.length + inNotes.length)
    expect(totals.confirmed).toBe(inShop.length + inNotes.length)
    expect(problems).toEqual([])
  }

  return { home, theirs, graphiti, openCode, server, shop, notes, arrived, watch, expectInGroups }
}

describe.each(LINES)('the real OpenCode %s', { timeout: 240_000 }, (line) => {
  test('each turn of serve and of run arrives once: at once while watching, after a restart otherwise', async () => {
    const { theirs, graphiti, openCode, server, shop, notes, arrived, watch, expectInGroups } = await setUp(line)
    const watcher = await watch()

    const served = await server.createSession(shop)
    await server.prompt(served, 'Decide on cents')
    await expect.poll(arrived, WHILE_WATCHING).toEqual(['cents'])
    const { session } = await openCode.run(notes, 'Decide on markdown')
    await expect.poll(arrived, WHILE_WATCHING).toEqual(['cents', 'markdown'])
    await server.prompt(await server.createSession(makeProject(theirs, 'unconnected')), 'Decide on secrets')

    await watcher.stop()
    await server.prompt(served, 'Decide on rounding')
    await server.prompt(await server.createSession(notes), 'Decide on tags')
    await openCode.run(shop, 'Decide on taxes')
    expect(arrived()).toHaveLength(2)

    const restarted = await watch()
    await expect.poll(arrived).toHaveLength(5)
    await openCode.run(notes, 'Decide on titles', { session })
    await expect.poll(arrived, WHILE_WATCHING).toContain('titles')
    await restarted.stop()

    await expectInGroups(['cents', 'rounding', 'taxes'], ['markdown', 'tags', 'titles'])
    expect(JSON.stringify(graphiti.requests)).not.toContain('secrets')
  })

  test('with the store hidden, turns come over SSE and HTTP, also across a restart of the server', async () => {
    const { home, theirs, server, shop, notes, arrived, watch, expectInGroups } = await setUp(line, {
      storeHidden: true,
    })
    const [inShop, inNotes] = [await server.createSession(shop), await server.createSession(notes)]
    const watcher = await watch()
    await server.prompt(inShop, 'Decide on cents')
    await expect.poll(arrived, WHILE_WATCHING).toEqual(['cents'])
    await server.prompt(inNotes, 'Decide on markdown')
    await expect.poll(arrived, WHILE_WATCHING).toEqual(['cents', 'markdown'])

    await server.stop()
    await expect.poll(() => watcher.output.stderr).toContain(`The OpenCode server at ${server.url} cannot be reached`)
    await server.start()
    await server.prompt(inShop, 'Decide on rounding')
    await expect.poll(arrived, { timeout: 40_000 }).toContain('rounding')
    await server.prompt(inNotes, 'Decide on tags')
    await expect.poll(arrived, WHILE_WATCHING).toContain('tags')

    await watcher.stop()
    await server.prompt(inShop, 'Decide on taxes')
    await expectInGroups(['cents', 'rounding', 'taxes'], ['markdown', 'tags'])

    // The store turns up, and holds the same turns under the same keys.
    Object.assign(home.env, { OPENCODE_HOME: theirs.opencodeData, OPENCODE_API_URL: 'none' })
    await expectInGroups(['cents', 'rounding', 'taxes'], ['markdown', 'tags'])
  })
})
