import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { checkServers, readServers, serversOf } from '../../main/engine/servers.ts'
import { serverProblem } from '../../main/engine/servers-problems.ts'
import { ServerError } from '../../main/opencode/server/link.ts'
import { DEFAULT_OPENCODE_URL } from '../../shared/settings.ts'
import { serve, serveStranger } from '../support/fake-graphiti.ts'
import { fakeOpenCode, flood } from './fake-opencode.ts'
import { follow, listedOnce, observed } from './following.ts'

const JSON_TYPE = { 'content-type': 'application/json' }
const saying = (text) => [expect.objectContaining({ message: expect.stringContaining(text) })]

test.each([
  [503, 'answers HTTP 503'],
  [401, 'asks for a password'],
])('after HTTP %i it says so, keeps trying ever more slowly, and recovers', async (status, message) => {
  const [fake, seen] = [await fakeOpenCode(), observed()]
  fake.intercept = (_, response) => response.writeHead(status).end()
  follow(seen, fake, { longestRetryMs: 320 })
  await expect.poll(() => fake.requests.length).toBeGreaterThan(6)
  expect(seen.problems()).toEqual(saying(message))
  expect(fake.requests[6].time - fake.requests[5].time).toBeGreaterThan(150)

  fake.intercept = () => false
  fake.session().turn('Back again')
  await expect.poll(seen.prompts).toEqual(['Back again'])
  await expect.poll(seen.problems).toEqual([])
})

test('a server that stops is one problem, and what it did meanwhile arrives when it is back', async () => {
  const [fake, seen] = [await fakeOpenCode(), observed()]
  follow(seen, fake)
  await listedOnce(fake)
  await fake.stop()
  await expect.poll(seen.problems).toMatchObject([{ code: `opencode.unreachable:${fake.url}`, severity: 'offline' }])
  fake.session().turn('Meanwhile')
  await fake.start()
  await expect.poll(seen.prompts).toEqual(['Meanwhile'])
  await expect.poll(seen.problems).toEqual([])
})

test('a silent stream is replaced, and one that sends only comments is not', async () => {
  const [quiet, beating] = [await fakeOpenCode(), await fakeOpenCode()]
  for (const fake of [quiet, beating]) follow(observed(), fake, { silenceMs: 700 })
  const replaced = () => (beating.send(': heartbeat\n\n'), quiet.asked('/global/event').length)
  await expect.poll(replaced, { interval: 10 }).toBeGreaterThan(2)
  expect(beating.asked('/global/event')).toHaveLength(1)
})

test('sessions are still read from a server whose stream cannot be had', async () => {
  const [fake, seen] = [await fakeOpenCode(), observed()]
  fake.intercept = (path) => path === '/global/event'
  follow(seen, fake, { connectMs: 300 })
  await expect.poll(seen.problems).toEqual(saying('does not open its event stream'))
  fake.session().turn('By listing')
  await expect.poll(seen.prompts).toEqual(['By listing'])
})

test('malformed events break nothing, and what they may have announced is looked for', async () => {
  const [fake, seen] = [await fakeOpenCode(), observed()]
  follow(seen, fake)
  await listedOnce(fake)
  fake.silent = true
  fake.session().turn('Garbled')
  for (const data of ['null', '[]', '{"payload":{"type":"session.idle","properties":{"sessionID":"../x"}}}', '{"pay']) {
    fake.send(`data: ${data}\n\n`)
  }
  await expect.poll(seen.prompts).toEqual(['Garbled'])
  expect(fake.asked('/global/event')).toHaveLength(1)
})

test('an endless event is cut off at the limit', async () => {
  const [fake, seen] = [await fakeOpenCode(), observed()]
  fake.intercept = (path, response) => {
    if (path !== '/global/event') return false
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: ')
    flood(response, 'x'.repeat(2 ** 18))
    return true
  }
  follow(seen, fake, { frameCharacters: 2 ** 20, firstRetryMs: 500 })
  await expect.poll(seen.problems).toEqual(saying('sends an event of over 1 MB'))
})

const bomb = gzipSync(Buffer.alloc(2 ** 23, ' '))
test.each([
  ['never ends', 'sends a reply of over 1 MB', (reply) => flood(reply.writeHead(200, JSON_TYPE), ' '.repeat(2 ** 18))],
  ['stalls', 'does not finish answering in 0.5 s', (reply) => reply.writeHead(200, JSON_TYPE).write('[')],
  ['unpacks', 'over 1 MB', (reply) => reply.writeHead(200, { ...JSON_TYPE, 'content-encoding': 'gzip' }).end(bomb)],
  ['is cut short', 'broken JSON', (reply) => reply.writeHead(200, JSON_TYPE).end('[{"info"')],
  ['is no list', 'other than a list', (reply) => reply.writeHead(200, JSON_TYPE).end('{}')],
  ['is a web page', 'does not answer as OpenCode', (reply) => reply.writeHead(200).end('<html>')],
])('a session whose reply %s is reported, holds up no other, and is tried again', async (_, message, misbehave) => {
  const [fake, seen] = [await fakeOpenCode(), observed()]
  const bad = fake.session()
  bad.turn('Troubled')
  fake.session().turn('Fine')
  fake.intercept = (path, response) => path === `/session/${bad.id}/message` && (misbehave(response), true)
  follow(seen, fake, { replyBytes: 2 ** 20, replyMs: 500 })
  await expect.poll(seen.problems).toEqual(saying(message))
  await expect.poll(seen.prompts).toEqual(['Fine'])

  fake.intercept = () => false
  await expect.poll(seen.prompts).toEqual(['Troubled', 'Fine'])
  await expect.poll(seen.problems).toEqual([])
})

test('a malformed message is reported, and the other turns of its session arrive', async () => {
  const fake = await fakeOpenCode()
  const seen = observed({ OPENCODE_API_URL: fake.url })
  const session = fake.session({ messages: [null] })
  session.turn('Intact')
  await readServers(seen.context)
  expect(seen.prompts()).toEqual(['Intact'])
  expect(seen.problems()).toEqual(saying(session.id))
})

test.each(['web page', 'agreeable API'])('a %s is not taken for OpenCode, and gets no password', async (kind) => {
  const stranger = await serveStranger(kind)
  const seen = observed({ OPENCODE_API_URL: stranger.url, OPENCODE_SERVER_PASSWORD: 'hunter2' })
  await readServers(seen.context)
  expect(seen.problems()).toEqual(saying('does not answer as OpenCode does'))
  expect(stranger.requests.filter((request) => request.headers.authorization)).toEqual([])
})

test('the password goes neither to a server that wants another scheme nor along a redirect', async () => {
  const elsewhere = await serveStranger()
  const bearer = await serve(() => ({ status: 401, headers: { 'www-authenticate': 'Bearer' } }))
  const redirecting = await serve(({ headers }) =>
    headers.authorization ? { status: 302, headers: { location: elsewhere.url } } : { status: 401 },
  )
  for (const [{ url }, message] of [
    [bearer, 'answers HTTP 401'],
    [redirecting, 'redirects elsewhere'],
  ]) {
    const seen = observed({ OPENCODE_API_URL: url, OPENCODE_SERVER_PASSWORD: 'hunter2' })
    await readServers(seen.context)
    expect(seen.problems()).toEqual(saying(message))
  }
  expect(bearer.requests.filter((request) => request.headers.authorization)).toEqual([])
  expect(elsewhere.requests).toEqual([])
})

test('the connection test tells a working server from a wrong password and a closed port', async () => {
  const fake = await fakeOpenCode({ password: 'right' })
  const { context } = observed({ OPENCODE_API_URL: fake.url })
  const check = (opencodePassword) => checkServers({ ...context.config(), opencodePassword })
  expect(await check('right')).toMatchObject([{ result: 'ok', detail: expect.stringContaining('1.19.5') }])
  expect(await check('wrong')).toMatchObject([{ result: 'failed', detail: expect.stringContaining('refuses') }])
  await expect.poll(() => fake.streams.size).toBe(0)
  await fake.stop()
  expect(await check('right')).toMatchObject([{ result: 'failed', detail: expect.stringContaining('ECONNREFUSED') }])
})

test('only the default address may be empty or be another program’s, and none means none', () => {
  const config = observed().context.config()
  expect(serversOf(config)).toEqual([])
  const [byDefault] = serversOf({ ...config, opencodeUrl: DEFAULT_OPENCODE_URL })
  const severity = (server, kind) => serverProblem(server, new ServerError(kind, ''))?.severity
  const kinds = ['unreachable', 'absent', 'password']
  expect(kinds.map((kind) => severity(byDefault, kind))).toEqual([undefined, undefined, 'notice'])
  const [chosen] = serversOf({ ...config, opencodeUrl: 'http://build-box:4096' })
  expect(kinds.map((kind) => severity(chosen, kind))).toEqual(['offline', 'attention', 'attention'])
})
