import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { parseEpisode } from '../../main/graphiti/episode-name.ts'
import { cliJson, runCli, startCli } from '../support/cli.ts'
import { serveGraphiti, serveStranger } from '../support/fake-graphiti.ts'
import { testHome } from '../support/home.ts'
import { testStore } from '../support/store.ts'
import { prompts as promptsIn } from './rig.ts'

const SHOP = '/home/dev/code/shop'
const JUNE = Date.UTC(2025, 5, 15)

async function setUp(options = {}, variables = {}) {
  const graphiti = await serveGraphiti(options)
  const home = testHome({ GRAPHITI_API_URL: graphiti.url, ...variables })
  const episodes = () =>
    graphiti
      .stored()
      .filter(parseEpisode)
      .map(({ body }) => ({ body: body.replace('(system): ', '') }))
  const prompts = () => promptsIn(episodes())
  return { graphiti, home, store: testStore(home), episodes, prompts, run: (...args) => runCli(home, args) }
}

const loseMemory = (home) => rmSync(dirname(home.memoryFile), { recursive: true })

test('backfill shows an estimate, asks, keeps to its range, and can be cancelled', async () => {
  const { graphiti, home, store, episodes, prompts, run } = await setUp()
  for (const day of [0, 10, 20]) store.session().turn(`Day ${day}`, 'Done.', { time: JUNE + day * 86_400_000 })
  expect(await run('backfill', SHOP, '--yes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is not connected'),
  })
  await run('add', SHOP)
  expect(await run('backfill')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/3 turns of 3 sessions.*\$.*--yes/),
  })
  expect((await run('backfill', '--yes')).stderr).toContain('No engine is running')
  expect(await cliJson(home, ['backfill', '--cancel'])).toEqual({ turns: 3 })
  expect(graphiti.requests).toEqual([])

  const estimate = await cliJson(home, ['backfill', '--since', '2025-06-20', '--before', '2025-07-01', '--yes'])
  expect((await run('sync')).code).toBe(0)
  expect(prompts()).toEqual(['Day 10'])
  const { budget } = await cliJson(home, ['status'])
  expect(estimate).toMatchObject({
    turns: 1,
    episodes: 1,
    bytes: Buffer.byteLength(episodes()[0].body),
    tokens: budget.used,
  })
})

test('a first sync of a long history stops at the cap, also when it is run again', async () => {
  const { store, episodes, run } = await setUp({}, { GRAPHITI_DAILY_TOKENS: '100000' })
  for (let at = 0; at < 200; at++) store.session().turn(`Prompt ${at}`, 'Done.', { time: JUNE + at * 10 })
  expect(await run('sync', '--all')).toMatchObject({ code: 1, stderr: expect.stringContaining('daily cap') })
  const sent = episodes().length
  expect((await run('sync', '--all')).code).toBe(1)
  expect([sent > 0, episodes().length]).toEqual([true, sent])
})

test('a forgotten session says what stays in the graph, and never comes back', async () => {
  const { home, store, prompts, run } = await setUp()
  const [kept, secret] = [store.session(), store.session({ title: 'Zanzibar plans' })]
  kept.turn('Keep this.')
  secret.turn('Move to Zanzibar.')
  await run('sync', SHOP)
  secret.turn('Zanzibar it is.')
  expect((await run('forget', secret.id, '--yes')).stdout).toMatch(/Forgot 2 turns of 1 session.*keeps 1 episode/)
  const folder = dirname(home.memoryFile)
  expect(readdirSync(folder).filter((file) => /zanzibar/i.test(readFileSync(join(folder, file), 'latin1')))).toEqual([])

  loseMemory(home)
  expect((await run('sync', SHOP)).code).toBe(0)
  expect(prompts()).toEqual(['Keep this.', 'Move to Zanzibar.'])
  expect(await cliJson(home, ['search', 'Zanzibar', '--all'])).toEqual([])
})

test('a forgotten project sends only what comes later; an excluded one nothing of its queue', async () => {
  const { home, store, prompts, run } = await setUp()
  const [shop, blog] = [store.session(), store.session({ directory: '/home/dev/code/blog' })]
  shop.turn('Before.')
  blog.turn('Excluded.')
  await run('sync', '--all', '--local')
  expect(await cliJson(home, ['forget', SHOP, '--yes'])).toMatchObject({ sessions: 1, turns: 1 })
  await run('exclude', blog.directory)
  shop.turn('After.')
  await run('sync', '--all')
  expect(prompts()).toEqual(['After.'])
})

test.each(['rest', 'mcp'])(
  'on %s, a lost memory file sends nothing again after a rename; undo and reingest follow',
  async (kind) => {
    const { home, store, episodes, run } = await setUp({ kind })
    const session = store.session()
    session.turn('One.')
    await run('sync', SHOP)
    session.turn('Two.')
    await run('sync', SHOP)
    loseMemory(home)
    session.rename('Another title')
    expect(await cliJson(home, ['sync', SHOP])).toMatchObject({ confirmed: 2, waiting: 0 })
    expect(episodes()).toHaveLength(2)

    session.undo()
    await run('add', SHOP)
    expect((await run('reingest', session.id, '--yes')).stdout).toContain('the old episodes stay')
    expect((await run('sync')).code).toBe(0)
    expect(
      episodes()
        .slice(2)
        .map(({ body }) => body.match(/^user: .{4}/m)[0]),
    ).toEqual(['user: Corr', 'user: One.'])
    const previews = await cliJson(home, ['preview', session.id])
    expect(previews.at(-1)).toMatchObject({ body: episodes().at(-1).body, state: 'confirmed' })
  },
)

test('a session that a sync sent can be reingested by the next, with no lasting connection', async () => {
  const { store, prompts, run } = await setUp()
  const session = store.session()
  session.turn('Again.')
  expect((await run('reingest', session.id, '--yes')).stderr).toContain('is not connected')
  await run('sync', SHOP)
  expect((await run('reingest', session.id, '--yes')).stdout).toContain('goes with the next `sync`')
  await run('sync')
  expect(prompts()).toEqual(['Again.'])
  await run('sync', SHOP)
  expect(prompts()).toEqual(['Again.', 'Again.'])
})

test('a server that is not Graphiti gets no text, and the right one then gets the queue', async () => {
  const { home, store, prompts, run } = await setUp()
  const stranger = await serveStranger()
  await run('sync', '--local')
  const session = store.session()
  await run('add', SHOP)
  session.turn('Confidential.')
  const wrong = await runCli(home, ['sync', '--timeout', '2'], { env: { GRAPHITI_API_URL: stranger.url } })
  expect([wrong.code, JSON.stringify(stranger.requests).includes('Confidential')]).toEqual([1, false])
  await run('sync')
  expect(prompts()).toEqual(['Confidential.'])
})

test('a live turn on REST is confirmed with as little reading in a group of 5,000 episodes as in a small one', async () => {
  const { graphiti, home, store, episodes, run } = await setUp()
  const session = store.session()
  async function bytesForATurn() {
    graphiti.requests.length = 0
    session.turn('Hello.')
    expect((await run('sync', SHOP)).code).toBe(0)
    return graphiti.requests
      .filter(({ path }) => path.startsWith('/episodes'))
      .reduce((sum, { replyBytes }) => sum + replyBytes, 0)
  }
  await bytesForATurn()
  const [{ group }] = graphiti.stored()
  for (let at = 0; at < 5000; at++)
    graphiti.database.save({ group, name: 'old', description: '', body: 'x'.repeat(1000), time: JUNE + at })
  expect(await bytesForATurn()).toBeLessThan(30_000)
  expect([episodes().length, (await cliJson(home, ['status'])).totals.confirmed]).toEqual([2, 2])
})

test('a parked episode fails the sync until it is retried', async () => {
  const options = { kind: 'mcp', fails: ({ body }) => body.includes('Bad') }
  const { graphiti, home, store, prompts, run } = await setUp(options, { GRAPHITI_CONFIRM_SECONDS: '0.1' })
  for (const prompt of ['Bad.', 'Good.']) store.session().turn(prompt)
  expect(await run('sync', SHOP)).toMatchObject({ code: 1, stdout: expect.stringContaining('1 confirmed, 1 parked') })
  graphiti.fails = () => false
  expect(await cliJson(home, ['retry'])).toEqual({ episodes: 1 })
  expect((await run('sync', SHOP)).code).toBe(0)
  expect(prompts()).toEqual(['Good.', 'Bad.'])
})

test.each(['rest', 'mcp'])(
  'kill -9 in the middle of requests to a %s server doubles and loses nothing',
  async (kind) => {
    const { graphiti, home, store, prompts } = await setUp({ kind, jobMs: 5 }, { GRAPHITI_CONFIRM_SECONDS: '0.2' })
    const all = Array.from({ length: 30 }, (_, at) => `Prompt ${at}`)
    for (const [at, prompt] of all.entries()) store.session({ directory: `/home/dev/p${at % 2}` }).turn(prompt)

    for (let round = 0; round < 6; round++) {
      const { child, exited } = startCli(home, ['sync', '--all'])
      let left = 2 + round
      graphiti.intercept = ({ path, body }) => {
        const sending = path === '/messages' || body.includes('add_memory')
        // By turns: killed with a write accepted, with a write lost on the way, and during a read.
        if (sending) left--
        if (left > 0 || sending === (round % 3 === 2)) return undefined
        child.kill('SIGKILL')
        return round % 3 === 1 ? null : undefined
      }
      expect((await exited).code).toBeNull()
    }
    graphiti.intercept = undefined
    expect(await cliJson(home, ['sync', '--all'])).toMatchObject({ confirmed: 30, waiting: 0, parked: 0 })
    expect([prompts().length, new Set(prompts())]).toEqual([30, new Set(all)])
    expect(graphiti.stored().filter(({ graph, group }) => graph !== group)).toEqual([])
  },
)
