import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { testWorld } from '../support/world.ts'

async function servedWindow() {
  const world = await testWorld()
  const url = new URL((await world.watch(['--ui'])).output.stdout.trim())
  const authorization = `Bearer ${url.searchParams.get('token')}`
  async function open(path, headers = {}, body?: string) {
    const [response] = await once(request(url, { path, method: body ? 'POST' : 'GET', headers }).end(body), 'response')
    return response
  }
  return { ...world, url, authorization, open }
}

test('the window wants the token, and refuses a foreign Host or Origin', async () => {
  const { url, authorization, open } = await servedWindow()
  const code = async (path, headers, body?) => (await open(path, headers, body)).resume().statusCode
  expect(url.hostname).toBe('127.0.0.1')
  expect(await code('/api/status', { authorization }, '{}')).toBe(200)
  expect(await code('/api/status', {}, '{}')).toBe(401)
  expect(await code('/api/status', { authorization: `${authorization.slice(0, -1)}é` }, '{}')).toBe(401)
  expect(await code('/events', {})).toBe(401)
  expect(await code('/', {})).toBe(401)
  expect(await code('/api/status', { authorization, host: 'memory.example' }, '{}')).toBe(403)
  expect(await code('/api/status', { authorization, origin: 'http://memory.example' }, '{}')).toBe(403)
  expect(await code('/api/status', { authorization, origin: 'null' }, '{}')).toBe(403)
  expect(await code('/api/status', { authorization }, '{')).toBe(400)
  expect(await code('/api/status', { authorization, 'content-length': 2_000_000 }, '{}')).toBe(413)
  expect(await code('/../main/cli.js', { authorization })).toBe(404)
})

test('it answers calls, validates them, and tells of changes', async () => {
  const { shop, authorization, open } = await servedWindow()
  const call = async (name, input) =>
    JSON.parse(await text(await open(`/api/${name}`, { authorization }, JSON.stringify(input))))
  expect(await call('search', { query: 7 })).toEqual({ error: expect.stringContaining('query') })
  expect(await call('constructor', {})).toEqual({ error: 'There is no method named constructor.' })
  await expect.poll(() => call('search', { query: 'cents' })).toMatchObject({ value: [{ title: 'Prices' }] })

  let events = ''
  const stream = (await open('/events', { authorization })).on('data', (data) => (events += data)).on('error', () => {})
  await expect.poll(() => events).not.toBe('')
  events = ''
  shop.turn('Which currency?', 'Euros.')
  await expect.poll(() => events).toContain('data: changed')
  stream.destroy()
})
