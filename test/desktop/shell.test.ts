import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { runCli } from '../support/cli.ts'
import { APP_ENTRY, ELECTRON, launchApp, openApp, startDisplay } from '../support/desktop.ts'
import { SHOP, testWorld } from '../support/world.ts'

const windowCount = (app) => app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().length)

function start(program, args, env) {
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] })
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text))
  const exited = once(child, 'exit')
  onTestFinished(async () => {
    child.kill()
    await exited
  })
  return { output, exited }
}

test('closing the window leaves it working, and starting it again opens the window of the one instance', async () => {
  const { home, shop, timesSent } = await testWorld()
  await runCli(home, ['add', SHOP])
  const { app, page, env } = await openApp(home)
  await page.close()
  shop.turn('Which currency?', 'Euros.')
  await expect.poll(() => timesSent('Which currency?')).toBe(1)
  expect(await windowCount(app)).toBe(0)

  expect(await start(ELECTRON, ['--no-sandbox', APP_ENTRY], env).exited).toEqual([0, null])
  await expect.poll(() => windowCount(app)).toBe(1)
})

test('the page has no Node, no network and no way to leave, and its calls are validated', async () => {
  const { home, graphiti } = await testWorld()
  const { app, page } = await openApp(home)
  await page.waitForLoadState()
  expect(await page.evaluate(() => [typeof require, typeof process])).toEqual(['undefined', 'undefined'])
  expect(await page.evaluate(() => window.bridge.call('add', { directory: 7 }))).toEqual({
    error: expect.stringContaining('directory'),
  })
  const attempts = await page.evaluate(async (url) => {
    const fetched = await fetch(url).then(Boolean, () => false)
    const opened = Boolean(window.open(url))
    location.href = url
    return { fetched, opened }
  }, `${graphiti.url}/from-the-page`)
  expect(attempts).toEqual({ fetched: false, opened: false })
  expect(await app.evaluate(({ webContents }) => webContents.getAllWebContents().map((one) => one.getURL()))).toEqual([
    expect.stringMatching(/^app:\/\/window\//),
  ])
  expect(graphiti.requests.filter(({ path }) => path.includes('from-the-page'))).toEqual([])
})

test('a crashed engine is started again, and nothing is lost or sent twice', async () => {
  const { home, shop, status, timesSent } = await testWorld()
  await runCli(home, ['add', SHOP])
  const { app } = await launchApp(home, { args: ['--hidden'] })
  await expect.poll(status).toMatchObject({ running: true })
  expect(await windowCount(app)).toBe(0)

  // Waking from sleep makes the app speak to the engine's thread, which gives that thread away.
  await app.evaluate(({ powerMonitor }) => {
    const { prototype } = process.getBuiltinModule('node:worker_threads').Worker
    const original = Object.getOwnPropertyDescriptor(prototype, 'postMessage')
    prototype.postMessage = function () {
      Object.defineProperty(prototype, 'postMessage', original)
      // A message that it cannot read throws there, as a bug would.
      this.once('exit', (code) => (globalThis.threadExit = code)).postMessage(null)
    }
    powerMonitor.emit('resume')
  })
  await expect.poll(() => app.evaluate(() => globalThis.threadExit)).toBe(1)
  shop.turn('Which currency?', 'Euros.')
  await expect.poll(status).toMatchObject({ running: true, totals: { confirmed: 1 } })
  expect(timesSent('Which currency?')).toBe(1)
})

test('many new sessions are read by a thread of the engine’s own', async () => {
  const { home, store, status } = await testWorld()
  const { app } = await launchApp(home, { args: ['--hidden'], env: { NODE_DEBUG: 'worker' } })
  let stderr = ''
  app.process().stderr.on('data', (text) => (stderr += text))
  await expect.poll(status).toMatchObject({ running: true, totals: { turns: 2 } })
  store.db.transaction(() => {
    for (let number = 0; number < 300; number++) store.session({ directory: SHOP }).turn(`Question ${number}`)
  })
  await expect.poll(status).toMatchObject({ totals: { turns: 302 } })
  await expect.poll(() => stderr).toMatch(/starts worker script .*read-thread\.js[^]*hears end event for Worker/)
  expect(stderr).not.toContain('The reading thread failed')
})

test('beside a running watch the app stands by, and takes over when that ends', async () => {
  const { home, shop, timesSent, watch } = await testWorld()
  await runCli(home, ['add', SHOP])
  const watching = await watch()
  const { page } = await openApp(home)
  await page.getByText('Up to date.').first().waitFor()
  await watching.stop()
  shop.turn('Which currency?', 'Euros.')
  await expect.poll(() => timesSent('Which currency?')).toBe(1)
})

test.runIf(process.platform === 'linux')(
  'the real tray menu pauses, resumes, sets start at login and quits',
  async () => {
    const { home, status } = await testWorld()
    await runCli(home, ['add', SHOP])
    const env = { ...home.env, ...(await startDisplay()) }
    const xdotool = (...words) => execFileSync('xdotool', words, { env }).toString()
    const visible = (...search) =>
      spawnSync('xdotool', ['search', '--onlyvisible', ...search], { env }).stdout.toString()
    start('openbox', [], env)
    start(
      'trayer',
      ['--edge', 'top', '--align', 'left', '--widthtype', 'pixel', '--width', '40', '--height', '32'],
      env,
    )
    await expect.poll(() => visible('--class', 'trayer')).not.toBe('')
    const { app } = await launchApp(home, { env, args: ['--hidden'] })

    const menuIsOpen = () => /^HEIGHT=[12]\d\d$/m.test(visible('--name', '', 'getwindowgeometry', '--shell', '%@'))
    /** Opens the menu with the mouse, then goes up from its end by keyboard, since labels differ in size. */
    async function choose(fromEnd, ...then) {
      await expect.poll(menuIsOpen).toBe(false)
      await expect
        .poll(() => menuIsOpen() || void xdotool('mousemove', '16', '16', 'click', '3'), { interval: 2000 })
        .toBe(true)
      xdotool('key', '--delay', '200', ...Array(fromEnd).fill('Up'), ...then, 'Return')
    }
    const menuShows = (text) => expect.poll(() => app.evaluate(() => globalThis.shownMenu)).toContain(text)
    await app.evaluate(({ Tray }) => {
      const { setContextMenu } = Tray.prototype
      Tray.prototype.setContextMenu = function (menu) {
        globalThis.shownMenu = menu.items.map((item) => `${item.label}${item.checked ? ' (on)' : ''}`)
        setContextMenu.call(this, menu)
      }
    })

    await runCli(home, ['pause'])
    await menuShows('Resume')
    await choose(5)
    await expect.poll(status).toMatchObject({ state: 'idle' })
    await menuShows('Pause')
    await choose(5, 'Right')
    await expect.poll(async () => (await status()).paused).toBeGreaterThan(Date.now() + 3_000_000)
    await menuShows('Resume')

    const entry = join(home.path, '.config/autostart/opencode-memory.desktop')
    await choose(2)
    await expect.poll(() => existsSync(entry)).toBe(true)
    expect(readFileSync(entry, 'utf8')).toMatch(/^Exec=".+" "--hidden"$/m)
    await menuShows('Start at login (on)')

    const closed = app.waitForEvent('close')
    await choose(1)
    await closed
    expect(await status()).toMatchObject({ running: false })
  },
)

test.runIf(process.platform === 'linux').for([
  ['There is no display', {}],
  ['There is no Electron binary', { DISPLAY: ':none' }],
])('npm start says "%s" and serves the window instead', async ([reason, display]) => {
  const { home } = await testWorld()
  const env = { ...home.env, ...display, ELECTRON_OVERRIDE_DIST_PATH: home.path }
  const { output } = start(process.execPath, ['main/desktop/start.ts'], env)
  await expect.poll(() => output.stdout).toContain('?token=')
  expect(output.stderr.split('\n')[0]).toContain(reason)
  const page = await fetch(output.stdout.trim())
  expect(page.headers.get('content-security-policy')).toContain("default-src 'none'")
  expect(await page.text()).toContain('<script')
})
