import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { HIDDEN } from '../../shared/api/settings.ts'
import { runCli } from '../support/cli.ts'
import { testContext } from '../support/context.ts'
import { testHome } from '../support/home.ts'
import { SHOP, testWorld } from '../support/world.ts'

function saveByHand(home, content) {
  mkdirSync(dirname(home.settingsFile), { recursive: true })
  writeFileSync(home.settingsFile, content)
}

test.each([
  ['GRAPHITI_API_URL', 'localhost:8000'],
  ['GRAPHITI_API_URL', 'http://me:hunter2@localhost:8000'],
  ['OPENCODE_API_URL', 'ftp://localhost'],
  ['GRAPHITI_API', 'grpc'],
  ['GRAPHITI_GROUP_ID', 'my app'],
  ['GRAPHITI_GROUP_ID', 'The'],
  ['GRAPHITI_DAILY_TOKENS', '1,5'],
  ['GRAPHITI_HOLD_SECONDS', '-1'],
])('%s=%s is refused by name', (variable, value) => {
  const { context } = testContext(testHome(), { [variable]: value })
  expect(() => context.config()).toThrow(variable)
  expect(() => context.config()).not.toThrow('hunter2')
})

test('values work as people type them', () => {
  const { context } = testContext(testHome({ HOME: '/home/dev', STATE_FILE: testHome().memoryFile }), {
    XDG_CONFIG_HOME: testHome().path,
    GRAPHITI_API_URL: ' HTTP://LocalHost:8001/graphiti/ \r',
    GRAPHITI_API: 'MCP',
    GRAPHITI_DAILY_TOKENS: '2,000,000',
    GRAPHITI_GROUP_ID: '',
    OPENCODE_HOME: '~/data/',
    OPENCODE_DB: '~/other.db',
  })
  expect(context.config()).toMatchObject({
    graphitiUrl: 'http://localhost:8001/graphiti',
    graphitiApi: 'mcp',
    dailyTokens: 2_000_000,
    groupId: null,
    opencodeData: '/home/dev/data',
    opencodeDb: '/home/dev/other.db',
  })
})

test('a bad value ends a command with 2 before anything is sent', async () => {
  const { home, graphiti } = await testWorld()
  const result = await runCli(home, ['sync', SHOP], { env: { GRAPHITI_GROUP_ID: 'my.app' } })
  expect(result).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/^GRAPHITI_GROUP_ID \("my.app"\) must/),
  })
  expect((await runCli(home, ['sync', '--nonsense'])).code).toBe(2)
  expect(graphiti.requests).toEqual([])
})

test('a file saved by Notepad is read and written to, and variables beat it', async () => {
  const home = testHome()
  saveByHand(home, '\uFEFF{\r\n  "holdSeconds": 5,\r\n  "dailyTokens": 7\r\n}\r\n')
  const { context, call } = testContext(home, { GRAPHITI_DAILY_TOKENS: 'None' })
  await call('pause', {})
  expect(context.config()).toMatchObject({ holdSeconds: 5, dailyTokens: null, paused: true })
  expect((await call('settings', {})).fixed.dailyTokens).toEqual({ variable: 'GRAPHITI_DAILY_TOKENS', saved: false })
  await call('saveFixed', { option: 'dailyTokens' })
  expect(context.saved().dailyTokens).toBeNull()
})

test('the window never sees a password, and saving what it saw keeps them', async () => {
  const { context, call } = testContext(testHome())
  const secrets = {
    graphitiKey: 'first-secret',
    opencodePassword: 'second-secret',
    databaseUrl: 'falkor://me:third@secret@db:6379',
    opencodeServers: [{ url: 'http://127.0.0.1:0', password: 'fourth-secret' }],
  }
  await call('saveSettings', { values: secrets })
  const { values } = await call('settings', {})
  expect(JSON.stringify(values)).not.toContain('secret')
  expect(values.graphitiKey).toBe(HIDDEN)
  await call('saveSettings', { values })
  expect(context.saved()).toMatchObject(secrets)
})

test('while the file is broken nothing is read or sent, and a running engine carries on once it is mended', async () => {
  const { home, shop, timesSent, watch } = await testWorld()
  const running = await watch([SHOP])
  await expect.poll(() => running.output.stderr).toContain('confirmed')

  saveByHand(home, '{ "graphitiKey": hunter2 }')
  await expect.poll(() => running.output.stderr).toContain(home.settingsFile)
  shop.turn('Which currency?', 'Euros.')
  const refused = await runCli(home, ['add', SHOP])
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(home.settingsFile) })
  expect(refused.stderr).not.toContain('hunter2')
  expect(await testContext(home).call('status', {})).toMatchObject({ state: 'attention' })
  expect(timesSent('Which currency?')).toBe(0)

  saveByHand(home, '{}')
  await expect.poll(() => timesSent('Which currency?')).toBe(1)
})

test('in the file, none works as in a variable, and a nearly right key is refused', () => {
  const home = testHome()
  const { context } = testContext(home)
  saveByHand(home, '{ "dailyTokens": "none", "opencodeUrl": "none", "ofALaterVersion": 1 }')
  expect(context.saved()).toMatchObject({ dailyTokens: null, opencodeUrl: null })
  for (const key of ['graphitiURL', 'GRAPHITI_API_URL']) {
    saveByHand(home, `{ "${key}": "http://127.0.0.1:0" }`)
    expect(() => context.saved()).toThrow(`${key} must be written graphitiUrl`)
  }
})
