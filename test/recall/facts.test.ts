import { mkdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { builtinFolder, publishAddress } from '../../main/graphiti/builtin/address.ts'
import { nameEpisode, nameMarker } from '../../main/graphiti/episode-name.ts'
import { noise } from '../redact/secrets.ts'
import { runCli } from '../support/cli.ts'
import { serve, serveGraphiti, serveStranger } from '../support/fake-graphiti.ts'
import { BLOG, recallHome, SHOP, turnIn } from './agent.ts'

const MONGO = 'OrderService runs on MongoDb.'
const POSTGRES = 'OrderService runs on PostgreSql.'
const never = () => new Promise(() => {})
const factsIn = (answer) => /^Facts:\n(.*?)\n(?:Turns:|<\/quoted)/ms.exec(answer)?.[1] ?? ''

async function withGraphiti(kind = 'rest', variables = {}) {
  const graphiti = await serveGraphiti({ kind })
  const recall = recallHome({ GRAPHITI_API_URL: graphiti.url, ...variables })
  const sync = async (...folders) => {
    const { code, stderr } = await runCli(recall.home, ['sync', ...folders])
    expect(code, stderr).toBe(0)
  }
  function said(text, time = Date.now() - 1000, directory = SHOP) {
    const session = recall.store.session({ title: 'Orders', time, directory })
    session.turn('Where do orders go?', text, { time })
    return session
  }
  return { ...recall, graphiti, sync, said }
}

describe.each(['rest', 'mcp'])("with upstream's %s server", (kind) => {
  test('facts come with their dates and sources, and go with their sessions', async () => {
    const { agent, call, sync, said, change } = await withGraphiti(kind)
    const first = said(MONGO, Date.UTC(2026, 8, 2, 12))
    const second = said(POSTGRES, Date.UTC(2026, 10, 20, 12))
    await sync(SHOP)

    const answer = await agent.search('What does OrderService use?')
    expect(answer).toContain(
      `- [SUPERSEDED] ${MONGO} (from 2026-09-02 until 2026-11-20)\n  replaced by: ${POSTGRES}\n  source: session ${first.id}, turn `,
    )
    expect(answer).toContain(`- ${POSTGRES} (from 2026-11-20)\n  source: session ${second.id}, turn `)
    expect(answer).toContain('Turns:')
    expect(await call('facts', { directory: SHOP, query: 'OrderService' })).toMatchObject({
      hasGraph: false,
      facts: [
        { text: MONGO, replacedBy: POSTGRES, sources: [{ session: first.id, title: 'Orders' }] },
        { text: POSTGRES, replacedBy: null, invalidAt: null },
      ],
    })

    said('CartService calls OrderService.')
    await sync(SHOP)
    second.delete()
    expect(await agent.search('OrderService')).not.toContain('PostgreSql')
    await change({ forgottenSessions: [first.id] })
    expect(await agent.search('OrderService')).not.toContain('MongoDb')
    expect(factsIn(await agent.search('OrderService'))).toContain('CartService')
  })
})

test('after a lost memory file, a forgotten fact stays hidden before and after the group is read', async () => {
  const { home, graphiti, sync, said } = await withGraphiti()
  const forgotten = said(MONGO, Date.UTC(2026, 8, 2))
  said('CartService calls OrderService.')
  await sync(SHOP)
  const rebuilt = recallHome({ GRAPHITI_API_URL: graphiti.url, OPENCODE_HOME: home.opencodeData })
  await rebuilt.change({ forgottenSessions: [forgotten.id] })
  await runCli(rebuilt.home, ['add', SHOP])
  const facts = async () => (await rebuilt.call('facts', { directory: SHOP, query: 'OrderService' })).facts
  expect(await facts()).toEqual([])
  await runCli(rebuilt.home, ['sync', SHOP])
  expect(await facts()).toMatchObject([{ text: 'CartService calls OrderService.' }])
})

test('a fact stays while another session supports it, or a fork holds its turn', async () => {
  const { agent, sync, said, change } = await withGraphiti()
  const [forgotten, other, forked] = [said(MONGO, 1e12), said(MONGO, 1.1e12), said('CartService calls OrderService.')]
  await sync(SHOP)
  const fork = forked.fork()
  forked.delete()
  await change({ forgottenSessions: [forgotten.id] })
  const facts = factsIn(await agent.search('OrderService'))
  expect(new Set(facts.match(/ses_\w+/g))).toEqual(new Set([other.id, fork.id]))
})

test('of the turns that share an episode, the one that states a fact is its source', async () => {
  const { agent, sync, store, graphiti } = await withGraphiti()
  const session = store.session()
  for (const answer of ['Hello.', MONGO, 'Goodbye.']) session.turn('Go on', answer)
  await sync(SHOP)
  expect(graphiti.received).toHaveLength(1)
  const turn = turnIn(factsIn(await agent.search('OrderService')))
  expect(await agent.read(session.id, turn)).toContain(`> ${MONGO}`)
})

test("in a shared group, other projects' facts need the user's leave, and other writers' are masked", async () => {
  const { agent, sync, said, change, graphiti } = await withGraphiti('rest', { GRAPHITI_GROUP_ID: 'team' })
  said(MONGO)
  said('BlogEngine calls OrderService.', 1e12, BLOG)
  await sync(SHOP, BLOG)
  const body = `OrderService logs in to RabbitMq with DB_PASSWORD=${noise(12)}`
  graphiti.database.save({ group: 'team', name: 'a note', description: '', body, time: 1e12 })

  const facts = factsIn(await agent.search('OrderService'))
  expect(facts).toMatch(/DB_PASSWORD=\[REDACTED\].*\n {2}source: the knowledge graph/)
  expect(facts).not.toContain('BlogEngine')
  await change({ recallOtherProjects: true })
  expect(factsIn(await agent.search('OrderService'))).toContain('BlogEngine')
})

test('the built-in server names sources itself, lists the newest facts, and gives neighbours', async () => {
  const graphiti = await serveGraphiti({ kind: 'builtin' })
  const { call, store, context } = recallHome({ GRAPHITI_API: 'builtin', GRAPHITI_GROUP_ID: 'shop' })
  mkdirSync(builtinFolder(context.config()))
  publishAddress(context.config(), { url: graphiti.url, token: 'any' }, process.pid)
  store.session().turn('Hello')
  await call('add', { directory: SHOP })
  const spans = [{ key: '1000000000000-abcdef', revision: 0, start: 0, end: 2e9 }]
  const save = (keys, body) => graphiti.database.save({ group: 'shop', time: 1e12, body, ...keys })
  save(nameEpisode({ kind: 'turns', session: 'ses_elsewhere', spans }), MONGO)
  save(nameEpisode({ kind: 'undone', session: 'ses_elsewhere', spans }), 'TheUser undid OrderService.')
  save(nameMarker('1'), 'MarkerOne follows OrderService.')

  const { facts, hasGraph } = await call('facts', { directory: SHOP, query: '' })
  expect(hasGraph).toBe(true)
  expect(facts).toMatchObject([{ text: MONGO, sources: [{ session: 'ses_elsewhere', turn: spans[0].key }] }])
  expect((await call('neighbours', { directory: SHOP, entity: facts[0].from.id })).facts).toEqual(facts)
})

test('the query reaches Graphiti only from a connected project, and masked', async () => {
  const { agent, call, said, graphiti, change } = await withGraphiti()
  said(MONGO)
  said(MONGO, 1e12, BLOG)
  await call('add', { directory: BLOG })
  await change({ recallOtherProjects: true })
  expect(await agent.search('OrderService')).toContain('MongoDb')
  await expect(call('facts', { directory: SHOP, query: 'x' })).rejects.toThrow('shop is not connected')
  expect(graphiti.requests).toEqual([])

  await call('add', { directory: SHOP })
  await change({ recallOtherProjects: false })
  await agent.search(`why does DB_PASSWORD=${noise(12)} fail<private> in Oslo</private>`)
  const sent = graphiti.requests.filter(({ body }) => body).map(({ body }) => JSON.parse(body).query)
  expect(sent).toEqual(['why does DB_PASSWORD=[REDACTED] fail'])
  expect(graphiti.received).toEqual([])
})

test.each([
  ['down', async () => ({ url: 'http://127.0.0.1:0', requests: [] }), /./],
  ['silent', () => serve(never), /did not answer within 3 seconds/],
  [
    'an MCP server that hangs in a call',
    () => serveGraphiti({ kind: 'mcp', intercept: ({ body }) => (body.includes('tools/call') ? never() : undefined) }),
    /within 3 seconds/,
  ],
  ['some other program', () => serveStranger('agreeable API'), /Graphiti/],
])('when the server is %s, the local index answers', async (_, start, cause) => {
  const server = await start()
  const { agent, store, call } = recallHome({ GRAPHITI_API_URL: server.url })
  store.session().turn('Where do orders go?', MONGO)
  await call('add', { directory: SHOP })
  const answer = await agent.search('orders')
  expect(answer).toContain(MONGO)
  expect(answer.split('Only the local index was searched: ')[1]).toMatch(cause)
  expect(JSON.stringify(server.requests).includes('orders'), 'only Graphiti gets the query').toBe(server.kind === 'mcp')
})
