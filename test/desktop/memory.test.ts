import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { serveGraphiti } from '../support/fake-graphiti.ts'
import { addDemoHistory } from './demo.ts'
import { expectText, openWindow, windowHome } from './window.ts'

test('facts say when they held and what replaced them, and an entity of the graph narrows them', async () => {
  const graphiti = await serveGraphiti({ kind: 'builtin' })
  const home = await windowHome({ graphitiApi: 'builtin' })
  const [{ directory }] = addDemoHistory(home.session)
  for (const [month, host] of ['MongoDb', 'PostgreSql'].entries()) {
    const time = Date.UTC(2026, month, 15, 12)
    home
      .session('shop-api', `Try ${host}`, { time })
      .turn('Where are orders?', `OrderService runs on ${host}.`, { time })
  }
  // With a uv that cannot run, the app starts no server of its own, and the fake can take its place.
  for (const name of ['uv', 'uv.exe']) writeFileSync(join(home.path, name), '')
  const { page, named, press, go, expectAccessible } = await openWindow(home, { env: { PATH: home.path } })
  const main = page.getByRole('main')
  await expectText(page.getByRole('status'), 'Needs attention')
  await expectAccessible('needs-attention')
  const address = join(dirname(home.memoryFile), 'graphiti/address.json')
  mkdirSync(dirname(address), { recursive: true })
  writeFileSync(address, JSON.stringify({ url: graphiti.url, token: 'any', pid: process.pid }))

  await named('textbox', 'Folder to connect').fill(directory)
  await press('Add')
  await press('Start backfill')
  await expectText(main, '26 confirmed')
  await go('Memory')
  await expectText(main, 'WebhookWorker retries through JobQueue')
  await expectAccessible('memory-graph')

  await press('OrderService')
  const facts = named('region', 'Facts about OrderService').getByRole('listitem')
  await expect.poll(() => facts.count()).toBe(2)
  await expectText(facts, /MongoDb\.\s+superseded\s+From Jan 15, 2026 until Feb 15, 2026[^]*Replaced by: .*PostgreSql/)
  await expectText(facts, /PostgreSql\.\s+current\s+Since Feb 15, 2026/)
  await expectAccessible('memory-entity')

  await graphiti.stop()
  await named('searchbox', 'Search facts').fill('orders')
  await press('Search')
  await named('button', 'Try again').waitFor()
  await graphiti.start()
  await press('Try again')
  await expectText(main, 'No fact matches')
})
