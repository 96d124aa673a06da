import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { probeBody } from '../../main/graphiti/clients/probe.ts'
import { serveGraphiti } from '../support/fake-graphiti.ts'
import { FakeDatabase } from '../support/fake-graphiti/graph.ts'
import { connect, episode } from './connect.ts'

const GROUP = 'shop_1'
const START = Date.UTC(2026, 0)
const names = (reading) => reading.stored.map(({ name }) => name)

function fill(server, count, body = 'old') {
  for (let index = 0; index < count; index++)
    server.database.save(episode(`old ${index}`, { time: START + index, body }))
}

/** The requests that `work` makes, and the bytes that come back. */
async function traffic(server, work) {
  const before = server.requests.length
  await work()
  const made = server.requests.slice(before)
  return { requests: made.length, bytes: made.reduce((sum, { replyBytes }) => sum + replyBytes, 0) }
}

describe('REST', () => {
  test('confirms a live turn in a group of 5,000 with one small read, as in an empty one', async () => {
    for (const size of [0, 5000]) {
      const server = await serveGraphiti({ jobMs: null })
      fill(server, size, 'x'.repeat(8000))
      const client = await connect(server.url)
      const live = episode('live', { time: Date.now() })
      await client.send(live)
      for (const expected of [[], ['live']]) {
        const { requests, bytes } = await traffic(server, async () => {
          const reading = await client.find(GROUP, [live])
          expect([names(reading), reading.complete]).toEqual([expected, true])
        })
        expect([requests, bytes < 17_000]).toEqual([1, true])
        server.drain()
      }
    }
  })

  test('widens once for a back-dated episode, and not again at the next poll', async () => {
    const server = await serveGraphiti()
    fill(server, 1001)
    const client = await connect(server.url)
    const poll = () => traffic(server, () => client.find(GROUP, [episode('lost', { time: START + 900 })]))
    expect([(await poll()).requests, (await poll()).requests]).toEqual([4, 1])
  })

  test('lists what is new without the rest of the group', async () => {
    const server = await serveGraphiti()
    fill(server, 1001)
    const reading = await (await connect(server.url)).list(GROUP, START + 990)
    expect(names(reading)).toEqual(expect.arrayContaining(['old 990', 'old 1000']))
    expect([reading.stored.length < 50, reading.complete]).toEqual([true, true])
  })

  test('never calls a stored episode missing, whatever the ties and the limit on results', async () => {
    const server = await serveGraphiti()
    const client = await connect(server.url)
    const times = fc.array(fc.nat(12), { minLength: 1, maxLength: 260, size: 'max' })
    const property = fc.asyncProperty(times, fc.constantFrom(100, Infinity), fc.nat(), async (offsets, limit, pick) => {
      server.database = Object.assign(new FakeDatabase(), { resultLimit: limit })
      const episodes = offsets.map((offset, index) => episode(`e${index}`, { time: START + offset }))
      for (const each of episodes) server.database.save(each)
      const wanted = episodes[pick % episodes.length]
      const reading = await client.find(GROUP, [wanted])
      expect(names(reading)).toEqual(reading.complete ? [wanted.name] : [])
      expect(reading.complete || episodes.length > limit).toBe(true)
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
  })

  test("is not misled by another writer's time with an offset, which FalkorDB sorts as text", async () => {
    const listed = ['2026-01-01T10:00:00Z', '2026-01-01T11:00:00+05:00', '2026-01-01T12:00:00+05:00']
    const server = await serveGraphiti()
    const client = await connect(server.url)
    server.intercept = ({ path }) => ({
      body: listed
        .map((valid_at, at) => ({ uuid: `${at}`, name: `e${at}`, valid_at }))
        .slice(-Number(path.split('=')[1])),
    })
    expect(names(await client.find(GROUP, [episode('e0', { time: Date.parse(listed[0]) })]))).toEqual(['e0'])
  })

  test('shows nothing behind a dead worker, though the server still acknowledges', async () => {
    const server = await serveGraphiti({ jobMs: null, fails: ({ name }) => name === 'bad' })
    const client = await connect(server.url)
    for (const name of ['bad', 'behind']) {
      await client.send(episode(name))
      server.drain()
    }
    expect(names(await client.list(GROUP))).toEqual([])
    server.restart()
    await client.send(episode('after'))
    server.drain()
    expect(names(await client.list(GROUP))).toEqual(['after'])
  })
})

test.each(['rest', 'mcp'] as const)('%s does not call a listing complete that the database cut', async (kind) => {
  const server = await serveGraphiti({ kind, backend: 'neo4j' })
  fill(server, 250)
  const client = await connect(server.url)
  expect(await client.list(GROUP)).toMatchObject({ stored: { length: 250 }, complete: true })
  server.database.resultLimit = 200
  expect(await client.list(GROUP)).toMatchObject({ stored: { length: 200 }, complete: false })
})

test.each([{ kind: 'rest' }, { kind: 'mcp' }, { kind: 'mcp', structured: false }] as const)(
  'full episodes are listed by name and description: %o',
  async (options) => {
    const server = await serveGraphiti({ ...options, backend: 'neo4j' })
    server.database.save(episode('long', { description: 'its keys', body: 'a "quoted" \\ line\n'.repeat(400) }))
    const client = await connect(server.url)
    expect(await client.list(GROUP)).toMatchObject({
      stored: [{ name: 'long', description: 'its keys' }],
      complete: true,
    })
  },
)

describe('MCP', () => {
  test('confirms a batch with one read', async () => {
    const server = await serveGraphiti({ kind: 'mcp', backend: 'neo4j' })
    fill(server, 30)
    const client = await connect(server.url)
    const wanted = [episode('old 3'), episode('old 17'), episode('lost')]
    expect((await traffic(server, () => client.find(GROUP, wanted))).requests).toBe(1)
    expect(names(await client.find(GROUP, wanted)).sort()).toEqual(['old 17', 'old 3'])
  })

  test.each([
    ['falkordb', false],
    ['neo4j', true],
  ] as const)('on %s, an empty listing is complete: %s', async (backend, complete) => {
    const client = await connect((await serveGraphiti({ kind: 'mcp', backend })).url)
    expect(await client.list(GROUP)).toEqual({ stored: [], complete })
  })

  test('on FalkorDB, claims nothing about a group after a restart has moved the driver', async () => {
    const server = await serveGraphiti({ kind: 'mcp', jobMs: null })
    const client = await connect(server.url)
    await client.send(episode('one'))
    server.drain()
    server.restart()
    expect(await client.find(GROUP, [episode('one')])).toEqual({ stored: [], complete: false })
  })

  test('on FalkorDB, two groups in flight misplace an episode', async () => {
    const server = await serveGraphiti({ kind: 'mcp', jobMs: null })
    const client = await connect(server.url)
    await client.send(episode('one'))
    await client.send(episode('two', { group: 'blog_1' }))
    server.drain()
    expect(server.stored()).toMatchObject([{ group: GROUP, graph: 'blog_1' }, { group: 'blog_1' }])
  })

  test.each([
    ['that works', { release: 'current' }, GROUP, { searched: true, listed: true }],
    ['whose reads are broken', { release: 'patched' }, GROUP, { searched: true, listed: false }],
    ['whose reads work for one group', { release: 'patched' }, 'default_db', { searched: true, listed: true }],
    ['that stores nothing', { storesNothing: true }, GROUP, { searched: false, listed: false }],
  ] as const)('a probe tells a server %s', async (_what, options, group, expected) => {
    const server = await serveGraphiti({ kind: 'mcp', jobMs: null, ...options })
    const client = await connect(server.url)
    const probe = episode('probe', { group, body: probeBody(START) })
    await client.send(probe)
    server.drain()
    const searched = await client.findsProbe(group, START)
    expect({ searched, listed: names(await client.find(group, [probe])).includes('probe') }).toEqual(expected)
  })
})

test('a wrapper is asked for nothing, and shows nothing as stored or as missing', async () => {
  const server = await serveGraphiti({ kind: 'episodes', jobMs: null })
  const client = await connect(server.url)
  await client.send(episode('one'))
  server.drain()
  const { requests } = await traffic(server, async () => {
    expect(await client.find(GROUP, [episode('one')])).toEqual({ stored: [], complete: false })
    await expect(client.searchFacts(GROUP, 'plans', 5)).rejects.toThrow('offers no search')
  })
  expect([client.reads, requests]).toEqual(['none', 0])
})

test('an episode that a server dated by its own slow clock is still found', async () => {
  const writer = await serveGraphiti({ kind: 'mcp', release: '1.0.2' })
  const reader = await serveGraphiti({ database: writer.database })
  fill(writer, 20)
  const client = await connect(writer.url, { graphitiReadUrl: reader.url })
  expect(names(await client.find(GROUP, [episode('old 0', { time: START + 60_000 })]))).toEqual(['old 0'])
})

test('a wrapper is confirmed through REST, but its order of work is unknown, so nothing counts as lost', async () => {
  const wrapper = await serveGraphiti({ kind: 'episodes', jobMs: null })
  const reader = await serveGraphiti({ database: wrapper.database })
  const client = await connect(wrapper.url, { graphitiReadUrl: reader.url })
  await client.send(episode('one', { body: 'user: OrderService calls LedgerStore.' }))
  wrapper.drain()
  expect(await client.find(GROUP, [episode('one')])).toMatchObject({ stored: [{ name: 'one' }], complete: true })
  expect(await client.find(GROUP, [episode('slow'), episode('one')])).toMatchObject({ complete: false })
  expect(await client.searchFacts(GROUP, 'LedgerStore', 5)).toHaveLength(1)
})
