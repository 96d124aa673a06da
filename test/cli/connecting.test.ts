import { mkdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { cliJson, runCli } from '../support/cli.ts'
import { serve } from '../support/fake-graphiti.ts'
import { BLOG, SHOP, testWorld } from '../support/world.ts'

test('nothing is sent, and no server is contacted, until a project is connected', async () => {
  const { home, graphiti } = await testWorld()
  expect(await runCli(home, ['sync'])).toMatchObject({ code: 0, stdout: expect.stringContaining('2 turns indexed') })
  expect(graphiti.requests).toEqual([])
})

test('add connects from now on, and reaches a running engine, as do pause, resume and remove', async () => {
  const { home, shop, blog, status, timesSent, watch } = await testWorld()
  await watch()
  await expect.poll(async () => (await status()).totals.turns).toBe(2)
  expect((await runCli(home, ['add', ` ${SHOP}/ `])).stdout).toMatch(/is connected, as group shop_\w{6}\.\n.*backfill/)
  shop.turn('Which currency?', 'Euros.')
  blog.turn('Which theme?', 'Plain.')
  await expect.poll(async () => (await status()).totals.confirmed).toBe(1)

  await runCli(home, ['pause'])
  shop.turn('Which rounding?', 'Half to even.')
  await expect.poll(status).toMatchObject({ state: 'paused', totals: { queued: 1 } })
  expect(timesSent('Which rounding?')).toBe(0)
  await runCli(home, ['resume'])
  await expect.poll(status).toMatchObject({ state: 'idle', totals: { confirmed: 2 } })

  await runCli(home, ['remove', SHOP])
  shop.turn('Which tax?', 'VAT.')
  await expect.poll(async () => (await status()).totals.turns).toBe(6)
  const sent = ['Floats or', 'Which currency', 'Which theme', 'Which rounding', 'Which tax'].map(timesSent)
  expect(sent).toEqual([0, 1, 0, 1, 0])

  const log = await cliJson(home, ['log', '--session', shop.id])
  expect(log.map((entry) => entry.status)).toEqual(['queued', 'sent', 'confirmed', 'queued', 'sent', 'confirmed'])
})

test('an argument connects for that run only, with all history', async () => {
  const { home, shop, timesSent } = await testWorld()
  expect(await cliJson(home, ['sync', SHOP])).toMatchObject({ confirmed: 1, waiting: 0 })
  shop.turn('Which currency?', 'Euros.')
  await runCli(home, ['sync'])
  expect(['Floats or', 'Atom or', 'Which currency'].map(timesSent)).toEqual([1, 0, 0])

  await runCli(home, ['sync'], { env: { OPENCODE_DIRECTORIES: `${SHOP}, ${BLOG}/,` } })
  expect(['Floats or', 'Atom or', 'Which currency'].map(timesSent)).toEqual([1, 1, 1])
})

test('sync hands its work to a running engine, but not to one that sends elsewhere', async () => {
  const { home, shop, status, timesSent, watch } = await testWorld()
  await watch()
  const elsewhere = await runCli(home, ['sync', SHOP, '--group', 'another_group'])
  expect(elsewhere).toMatchObject({ code: 1, stderr: expect.stringContaining('The running engine sends to') })
  expect(await runCli(home, ['sync', SHOP])).toMatchObject({ code: 0 })

  shop.turn('Which currency?', 'Euros.')
  await expect.poll(async () => (await status()).totals.turns).toBe(3)
  expect(['Floats or', 'Atom or', 'Which currency'].map(timesSent)).toEqual([1, 0, 0])
  expect(await runCli(home, ['watch'])).toMatchObject({ code: 1, stderr: expect.stringContaining('already runs') })
})

test('with Graphiti down, turns are captured and found, sync says why it fails, and the queue waits', async () => {
  const { home, graphiti, timesSent } = await testWorld()
  await graphiti.stop()
  const failed = await runCli(home, ['sync', SHOP])
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining(graphiti.url) })
  expect(await cliJson(home, ['search', 'cents', '--all'])).toMatchObject([{ title: 'Prices', directory: SHOP }])

  await graphiti.start()
  expect(await runCli(home, ['sync', SHOP])).toMatchObject({ code: 0 })
  expect(timesSent('Floats or')).toBe(1)
})

test('a folder that nobody knows is one problem, and stops nothing else', async () => {
  const { home, timesSent } = await testWorld()
  const message = '/no/such/place is not a folder on this disk, and OpenCode does not know it either.'
  expect(await runCli(home, ['add', '/no/such/place'])).toMatchObject({ code: 1, stderr: `${message}\n` })
  const synced = await runCli(home, ['sync', '/no/such/place', SHOP])
  expect(synced).toMatchObject({ code: 1, stderr: expect.stringContaining(message) })
  expect(timesSent('Floats or')).toBe(1)
})

test('a parent folder connects nothing, and lists the projects in it', async () => {
  const { home, graphiti } = await testWorld()
  const added = await runCli(home, ['add', '/home/dev/code'])
  expect(added.code).toBe(1)
  expect(added.stdout.trim().split('\n').sort()).toEqual([BLOG, SHOP])
  expect((await runCli(home, ['sync', '/home/dev/code'])).code).toBe(1)
  expect(graphiti.requests).toEqual([])
})

test('a folder with no sessions yet can be connected, typed with ~', async () => {
  const { home, store, timesSent } = await testWorld()
  const directory = join(home.path, 'my notes')
  mkdirSync(directory)
  expect(await cliJson(home, ['add', '~/my notes'])).toMatchObject({ result: 'connected', project: { directory } })
  expect(await cliJson(home, ['add', directory])).toMatchObject({ result: 'already connected' })
  store.session({ directory, project: 'global' }).turn('How long do backups stay?')
  await runCli(home, ['sync'])
  expect(timesSent('How long do backups stay?')).toBe(1)
})

test('an exclusion outranks --all, and changes made at once are all saved, for the owner only', async () => {
  const { home, timesSent } = await testWorld()
  const commands = [['exclude', BLOG], ['add', SHOP, '--group', 'the_shop'], ['pause']]
  const results = await Promise.all(commands.map((command) => runCli(home, command)))
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0])
  const saved = JSON.parse(readFileSync(home.settingsFile, 'utf8'))
  expect(saved).toMatchObject({
    paused: true,
    projects: expect.arrayContaining([expect.objectContaining({ excluded: true })]),
  })
  expect(saved.projects).toContainEqual(expect.objectContaining({ group: 'the_shop' }))
  expect([home.settingsFile, home.memoryFile].map((file) => statSync(file).mode & 0o077)).toEqual([0, 0])

  await runCli(home, ['resume'])
  await runCli(home, ['sync', '--all'])
  expect(['Floats or', 'Atom or'].map(timesSent)).toEqual([1, 0])
  expect(await cliJson(home, ['search', 'atom', '--all'])).toEqual([])
})

test('another spelling of the same server is the same destination', async () => {
  const { home, graphiti, timesSent, watch } = await testWorld({ kind: 'episodes' })
  const syncTo = (url) => cliJson(home, ['sync', SHOP, '--graphiti-url', url])
  for (const url of [graphiti.url, `${graphiti.url}/v1/episodes`]) expect(await syncTo(url)).toMatchObject({ sent: 1 })
  await watch()
  expect(await syncTo(graphiti.url.replace('127.0.0.1', 'localhost'))).toMatchObject({ sent: 1 })
  expect(timesSent('Floats or')).toBe(1)
})

test('a turn that a web firewall forbids is parked, and the rest go on', async () => {
  const page = { status: 403, headers: { 'content-type': 'text/html' }, body: '<h1>Blocked</h1>' }
  const { home } = await testWorld({ intercept: ({ body }) => (body.includes('Floats or') ? page : undefined) })
  expect(await cliJson(home, ['sync', '--all'])).toMatchObject({ confirmed: 1, parked: 1, waiting: 0 })
})

test('watch keeps delivering after the reader of its log has gone', async () => {
  const { shop, timesSent, watch } = await testWorld()
  const { child } = await watch([SHOP])
  child.stderr.destroy()
  for (const prompt of ['Which currency?', 'Which tax?', 'Which rounding?', 'Which bank?', 'Which card?']) {
    shop.turn(prompt)
    await expect.poll(() => timesSent(prompt), { timeout: 3000 }).toBe(1)
  }
})

test('sync fails if its time runs out on an OpenCode server, and takes any length of time', async () => {
  const { home } = await testWorld()
  const { url } = await serve(() => new Promise(() => {}))
  const cut = await runCli(home, ['sync', '--local', '--timeout', '0.5', '--opencode-url', url])
  expect(cut).toMatchObject({ code: 1, stderr: `The time ran out before the OpenCode server at ${url} was read.\n` })
  expect(await runCli(home, ['sync', SHOP, '--timeout', '99999999'])).toMatchObject({ code: 0, stderr: '' })
})

test.each([
  ['sync', '--group', 'my.app'],
  ['sync', '--graphiti-url', ''],
  ['watch', '--port', '99999'],
])('%s %s "%s" is a wrong call that names the flag', async (...words) => {
  const { home } = await testWorld()
  expect(await runCli(home, words)).toMatchObject({ code: 2, stderr: expect.stringContaining(words[1]) })
})

test('resume says what stays paused, and a new group is offered a backfill', async () => {
  const { home } = await testWorld()
  for (const command of [['add', SHOP], ['pause', SHOP], ['pause']]) await runCli(home, command)
  expect((await runCli(home, ['resume', BLOG])).stderr).toContain('All sending is still paused')
  expect((await runCli(home, ['resume'])).stderr).toContain(`${SHOP} stays paused`)

  expect((await runCli(home, ['add', SHOP, '--group', 'new_shop'])).stdout).toMatch(/new_shop\.\n.*backfill/)
  const overruled = await runCli(home, ['add', SHOP, '--group', 'newer_shop'], { env: { GRAPHITI_GROUP_ID: 'team' } })
  expect(overruled.stderr).toContain('GRAPHITI_GROUP_ID')
})

test('sync fails while a store is locked', async () => {
  const { home, store, shop } = await testWorld()
  store.db.exec('PRAGMA locking_mode = EXCLUSIVE')
  shop.turn('Which currency?')
  expect(await runCli(home, ['sync', '--all'])).toMatchObject({ code: 1, stderr: expect.stringContaining('is locked') })
})

test('sync says where it found no store', async () => {
  const { home } = await testWorld()
  const { stderr } = await runCli(home, ['sync', '--all'], { env: { OPENCODE_HOME: '~/typo' } })
  expect(stderr).toContain(`no OpenCode store in ${join(home.path, 'typo')}`)
})

test('backfill --all takes every connected project', async () => {
  const { home } = await testWorld()
  await runCli(home, ['add', SHOP])
  expect(await cliJson(home, ['backfill', '--all', '--dry-run'])).toMatchObject({ turns: 1 })
})
