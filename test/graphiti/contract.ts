import { randomBytes } from 'node:crypto'
import { beforeEach, expect, test } from 'vitest'
import type { Episode, GraphitiClient } from '../../main/graphiti/clients/client.ts'
import { probeBody } from '../../main/graphiti/clients/probe.ts'

const MINUTE = 60_000
/** Enough for a real model, given a `--testTimeout` to match. */
const PATIENCE = { timeout: 10 * MINUTE, interval: 50 }

/**
 * What delivery and recall rely on, for any server that can be read back. Each test writes to a new group,
 * `contract_…`, and waits for its own jobs, so that no two groups are in flight.
 */
export function graphitiContract(connect: () => GraphitiClient | Promise<GraphitiClient>) {
  let client: GraphitiClient
  let group: string
  let made: number

  beforeEach(async () => {
    client = await connect()
    group = newGroup()
    made = 0
    return () => client.close()
  })

  function episode(fields = {}): Episode {
    const name = `turn:${++made}`
    const time = Date.now() - MINUTE + made
    return { group, name, description: `about ${name}`, body: 'user: Hello.', time, session: 'ses_1', ...fields }
  }

  async function store(...episodes: Episode[]) {
    for (const each of episodes) await client.send(each)
    const last = episodes.at(-1)
    await expect.poll(async () => names(await client.find(last.group, [last])), PATIENCE).toContain(last.name)
  }

  test('an episode is read back with its name and description unchanged', async () => {
    const sent = episode({ name: 'oc:1767225600000-a1b2c3+2/3 &?#', description: '"Fix 登录" in C:\\shop 🙂' })
    await store(sent)
    expect(await client.list(group)).toMatchObject({
      stored: [{ name: sent.name, description: sent.description }],
      complete: true,
    })
  })

  test('an episode that was never sent is missing beside a later marker', async () => {
    const [lost, marker] = [episode(), episode()]
    await store(marker)
    const reading = await client.find(group, [lost, marker])
    expect([names(reading), reading.complete]).toEqual([[marker.name], true])
  })

  test('jobs end in order of arrival, whatever their dates', async () => {
    const sent = [episode(), episode({ time: Date.UTC(2024, 0) }), episode(), episode({ time: Date.UTC(2023, 0) })]
    await store(...sent)
    expect(names(await client.find(group, sent))).toEqual(sent.map(({ name }) => name))
  })

  test('a back-dated episode is found behind newer ones and among equal times', async () => {
    const old = [1, 2, 3, 4].map(() => episode({ time: Date.UTC(2025, 0) }))
    await store(...old, episode(), episode(), episode())
    for (const each of old) expect(names(await client.find(group, [each]))).toEqual([each.name])
    expect(await client.find(group, [episode({ time: Date.UTC(2025, 0) })])).toMatchObject({
      stored: [],
      complete: true,
    })
  })

  test('a repeat is stored twice, except by a server that reads by name', async () => {
    const twice = episode()
    await store(twice, twice, episode())
    const copies = names(await client.list(group)).filter((name) => name === twice.name)
    expect(copies).toHaveLength(client.reads === 'name' ? 1 : 2)
  })

  test('odd text is stored, and stops nothing', async () => {
    const odd = episode({ body: `user: cut ${'🙂'.slice(0, 1)} \0 \u001b[31m "quoted" \\ ' $x {y}\r\nassistant: 项目` })
    await store(odd, episode())
    expect(names(await client.list(group))).toContain(odd.name)
  })

  test('a fact is found in its own group only, and leads to its episode', async () => {
    const sent = episode({ body: 'user: OrderService depends on LedgerStore.' })
    await store(sent)
    const [{ id }] = (await client.list(group)).stored
    const [fact] = await client.searchFacts(group, 'What depends on LedgerStore?', 5)
    expect(fact).toMatchObject({ text: expect.stringContaining('LedgerStore'), invalidAt: null, episodes: [{ id }] })
    expect(await client.searchFacts(newGroup(), 'LedgerStore', 5)).toEqual([])
  })

  test('a fact that is replaced says when it ended', async () => {
    const moved = Date.UTC(2025, 5)
    const before = episode({ body: 'user: OrderService runs on NodeRuntime.', time: Date.UTC(2025, 0) })
    await store(before, episode({ body: 'user: OrderService runs on BunRuntime.', time: moved }))
    const facts = await client.searchFacts(group, 'OrderService runs on', 10)
    expect(facts.find(({ text }) => text.includes('NodeRuntime')).invalidAt).toBeGreaterThanOrEqual(moved)
    expect(facts.find(({ text }) => text.includes('BunRuntime')).invalidAt).toBeNull()
  })

  test('a probe is found by its time, and never by a search for facts', async () => {
    const time = Date.now() - MINUTE
    await store(episode({ body: probeBody(time), time }))
    expect([await client.findsProbe(group, time), await client.findsProbe(group, time + 1)]).toEqual([true, false])
    expect(await client.searchFacts(group, probeBody(time), 10)).toEqual([])
  })

  test('two groups that are written in turn keep their own episodes', async () => {
    const other = newGroup()
    await store(episode({ name: 'first' }))
    await store(episode({ name: 'other', group: other }))
    expect(names(await client.list(other))).toEqual(['other'])
    // An MCP server on FalkorDB cannot see this group now, but it must not claim that it is empty.
    const meanwhile = await client.list(group)
    expect(names(meanwhile)).toEqual(meanwhile.complete ? ['first'] : [])
    await store(episode({ name: 'second' }))
    expect(names(await client.list(group))).toEqual(['first', 'second'])
  })

  test('deleting is offered only with reads by name, and keeps supported facts', async () => {
    expect([!!client.remove, !!client.neighbours]).toEqual([client.reads === 'name', client.reads === 'name'])
    if (!client.remove) return
    const shared = 'user: OrderService depends on LedgerStore.'
    const [gone, kept] = [episode({ body: `${shared} OrderService calls MailGateway.` }), episode({ body: shared })]
    await store(gone, kept)
    await client.remove(group, [gone.name, 'never sent'])
    expect(names(await client.list(group))).toEqual([kept.name])
    const [fact, ...others] = await client.searchFacts(group, 'OrderService', 10)
    expect([fact.to.name, fact.episodes.map(({ name }) => name), others]).toEqual(['LedgerStore', [kept.name], []])
    expect(await client.neighbours(group, fact.from.id)).toMatchObject([{ id: fact.id }])
  })
}

const newGroup = () => `contract_${randomBytes(6).toString('hex')}`
const names = (reading) => reading.stored.map(({ name }) => name).sort()
