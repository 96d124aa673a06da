import { expect, onTestFinished, test } from 'vitest'
import { readServers, startServers } from '../../main/engine/servers.ts'
import { testStore } from '../support/store.ts'
import { fakeOpenCode } from './fake-opencode.ts'
import { follow, listedOnce, observed } from './following.ts'

async function following(options = {}) {
  const [fake, seen] = [await fakeOpenCode(), observed()]
  const follower = follow(seen, fake, options)
  await listedOnce(fake)
  return { ...seen, fake, follower }
}

test('a turn is taken in at its idle, and not while it runs', async () => {
  const { fake, prompts } = await following()
  const running = fake.session()
  const finish = running.begin('Still thinking')
  fake.session().turn('Quick one')
  await expect.poll(prompts).toEqual(['Quick one'])
  finish()
  running.tell('session.idle')
  await expect.poll(prompts).toEqual(['Still thinking', 'Quick one'])
})

test('an aborted turn arrives, though its last write comes after its idle', async () => {
  const { fake, prompts, sessions, context } = await following()
  const session = fake.session()
  const finish = session.begin('Never mind')
  session.tell('session.idle')
  await expect.poll(sessions).toHaveLength(1)
  finish({ error: { name: 'MessageAbortedError' } })
  await expect.poll(prompts).toEqual(['Never mind'])
  expect(context.memory.value('SELECT outcome FROM turn')).toBe('aborted')
})

test('a turn does not wait for the one that is queued behind it', async () => {
  const { fake, prompts } = await following()
  const session = fake.session()
  session.begin('First')()
  session.begin('Queued')
  await expect.poll(prompts).toEqual(['First'])
})

test('rename, undo, redo and delete are followed', async () => {
  const { fake, prompts, sessions } = await following()
  const session = fake.session()
  for (const prompt of ['One', 'Two']) session.turn(prompt)
  await expect.poll(prompts).toEqual(['One', 'Two'])
  session.update({ title: 'Renamed', revert: { messageID: session.messages[2].info.id } })
  await expect.poll(prompts).toEqual(['One'])
  session.update({ revert: undefined })
  await expect.poll(prompts).toEqual(['One', 'Two'])
  session.delete()
  await expect.poll(sessions).toEqual([{ id: session.id, title: 'Renamed', deleted: 1 }])
})

test('a new turn of a long session costs one page, and an undo of earlier turns is still seen', async () => {
  const { fake, prompts } = await following()
  const session = fake.session()
  for (let turn = 0; turn < 120; turn++) session.turn(`Turn ${turn}`)
  await expect.poll(prompts).toHaveLength(120)
  fake.requests.length = 0
  session.turn('One more')
  await expect.poll(prompts).toHaveLength(121)
  expect(fake.asked(`/session/${session.id}/message`)).toHaveLength(1)

  session.messages.length = 4
  session.turn('Afresh')
  await expect.poll(prompts).toEqual(['Turn 0', 'Turn 1', 'Afresh'])
})

test('a turn that lands while the stream is open and silent is found by the next listing', async () => {
  const { fake, prompts } = await following({ listingMs: 50 })
  fake.silent = true
  fake.session().turn('Unannounced')
  await expect.poll(prompts).toEqual(['Unannounced'])
  expect(fake.asked('/global/event')).toHaveLength(1)
})

test('a turn that ends unannounced, without moving its session’s time, is found too', async () => {
  const { fake, prompts, sessions } = await following({ listingMs: 50 })
  fake.silent = true
  const session = fake.session()
  const finish = session.begin('Fails quietly')
  await expect.poll(sessions).toHaveLength(1)
  // As if it had run for minutes: listings of what is recent no longer have it.
  fake.sessions.get(session.id).info.time.updated -= 300_000
  fake.requests.length = 0
  await expect.poll(() => fake.asked('/experimental/session').length).toBeGreaterThan(1)
  finish({ error: { name: 'APIError' } })
  await expect.poll(prompts).toEqual(['Fails quietly'])
  const fullListings = fake.requests.filter((request) => request.query.get('start') === '0')
  expect(fullListings).toEqual([])
})

test('listings that find nothing new fetch nothing and write nothing', async () => {
  const { fake, prompts, context } = await following({ listingMs: 20 })
  fake.silent = true
  fake.session().turn('Only one')
  await expect.poll(prompts).toHaveLength(1)
  const writes = () => context.memory.value('SELECT total_changes()')
  const before = writes()
  fake.requests.length = 0
  await expect.poll(() => fake.requests.length).toBeGreaterThan(3)
  expect(new Set(fake.requests.map((request) => request.path))).toEqual(new Set(['/experimental/session']))
  expect(writes()).toBe(before)
})

test('waking from sleep replaces the stream and catches up', async () => {
  const { fake, prompts, follower } = await following()
  fake.silent = true
  fake.session().turn('While asleep')
  follower.reconnect()
  await expect.poll(prompts).toEqual(['While asleep'])
  await expect.poll(() => fake.streams.size).toBe(1)
})

test('a session that a local store has is left to the store', async () => {
  const { fake, prompts, home } = await following()
  const { id } = testStore(home).session()
  fake.session({ id }).turn('Local')
  fake.session().turn('Remote')
  await expect.poll(prompts).toEqual(['Remote'])
  expect(fake.requests.filter((request) => request.path.includes(id))).toEqual([])
})

test('an excluded project is not fetched until the exclusion is lifted', async () => {
  const { fake, prompts, call, follower } = await following()
  const secret = fake.session({ directory: '/remote/secret' })
  secret.turn('Before')
  await expect.poll(prompts).toEqual(['Before'])
  await call('exclude', { directory: '/remote/secret' })
  follower.wake()
  fake.requests.length = 0
  secret.turn('After')
  fake.session().turn('Elsewhere')
  await expect.poll(prompts).toEqual(['Elsewhere'])
  expect(fake.asked(`/session/${secret.id}/message`)).toEqual([])

  await call('remove', { directory: '/remote/secret' })
  follower.wake()
  await expect.poll(prompts).toEqual(['Before', 'After', 'Elsewhere'])
})

test('a server with only /event?directory= is subscribed to for connected folders, and no others', async () => {
  const lacks = ['/global/event', '/global/health', '/experimental/session', '/session/:id', 'cursors']
  const fake = await fakeOpenCode({ lacks })
  const seen = observed({ OPENCODE_DIRECTORIES: '/remote/项目 100%20' })
  const long = fake.session({ directory: '/remote/项目 100%20' })
  for (let turn = 0; turn < 30; turn++) long.turn(`Turn ${turn}`)
  fake.session({ directory: '/remote/other' }).turn('Unconnected')
  const follower = follow(seen, fake)
  const subscribed = () => [...fake.streams].map((stream) => stream.directory)
  await expect.poll(seen.prompts).toHaveLength(30)
  expect(subscribed()).toEqual(['/remote/项目 100%20'])

  await seen.call('add', { directory: seen.home.opencodeData })
  follower.wake()
  await expect.poll(subscribed).toContain(seen.home.opencodeData)
  fake.session({ directory: seen.home.opencodeData }).turn('Live')
  await expect.poll(seen.prompts).toContain('Live')

  await seen.call('remove', { directory: seen.home.opencodeData })
  follower.wake()
  await expect.poll(subscribed).toEqual(['/remote/项目 100%20'])
  expect(seen.prompts()).not.toContain('Unconnected')
})

test('several servers are followed at once, each with its password, as the settings change', async () => {
  const [first, second] = [await fakeOpenCode({ password: 'one' }), await fakeOpenCode({ password: 'zwö' })]
  const { context, prompts } = observed({ OPENCODE_API_URL: first.url, OPENCODE_SERVER_PASSWORD: 'one' })
  const service = startServers(context)
  onTestFinished(() => service.stop())
  first.session().turn('From the first')
  second.session().turn('From the second')
  await context.updateSettings(() => ({ opencodeServers: [{ url: second.url, password: 'zwö' }] }))
  service.wake()
  await expect.poll(prompts).toEqual(['From the first', 'From the second'])
  expect(new Set(second.requests.map((request) => request.authorization)).size).toBe(2)

  await context.updateSettings(() => ({ opencodeServers: [] }))
  service.wake()
  await expect.poll(() => second.streams.size).toBe(0)
  expect(first.streams.size).toBe(1)
})

test('more than 100 sessions are read, also with equal times, and not fetched a second time', async () => {
  const fake = await fakeOpenCode()
  const { context, prompts } = observed({ OPENCODE_API_URL: fake.url })
  for (let at = 0; at < 130; at++) fake.session().turn(`Session ${at}`)
  for (const { info } of fake.sessions.values()) info.time.updated = 1_700_000_000_000
  await readServers(context)
  expect(prompts()).toHaveLength(130)
  fake.requests.length = 0
  await readServers(context)
  expect(fake.requests.filter((request) => request.path.endsWith('/message'))).toEqual([])
})

test('a session deleted in our absence is marked so, but a fresh server at the address deletes nothing', async () => {
  const fake = await fakeOpenCode()
  const { context, sessions } = observed({ OPENCODE_API_URL: fake.url })
  const deleted = async () => (await readServers(context), sessions().map((session) => session.deleted))
  const [, second] = [fake.session(), fake.session()]
  expect(await deleted()).toEqual([0, 0])
  second.delete()
  expect(await deleted()).toEqual([0, 1])
  fake.sessions.clear()
  fake.session()
  expect(await deleted()).toEqual([0, 1, 0])
  expect(await deleted()).toEqual([0, 1, 0])
})

test('a folder can be added that a server lists only when asked for it', async () => {
  const fake = await fakeOpenCode({ lacks: ['/experimental/session', '/global/event'] })
  fake.session({ directory: '/remote/shop' }).turn('Earlier')
  const { call } = observed({ OPENCODE_API_URL: fake.url })
  expect(await call('add', { directory: '/remote/shop/' })).toMatchObject({ project: { turns: 1, queued: 0 } })
  await expect(call('add', { directory: '/remote/typo' })).rejects.toThrow('does not know it')
})
