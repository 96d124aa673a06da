import { execFileSync, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCli } from '../support/cli.ts'
import { SHOP, testWorld } from '../support/world.ts'
import { expectText, openWindow } from './window.ts'

const LINUX = process.platform === 'linux'

/** The app beside a connected project, once it has written its settings and so loaded electron-store. */
async function runningApp() {
  const world = await testWorld()
  await runCli(world.home, ['add', SHOP])
  const window = await openWindow(world.home)
  await window.press('Pause shop')
  await window.press('Resume shop')
  await window.named('button', 'Pause shop').waitFor()
  return { ...world, ...window, child: window.app.process() }
}

test.runIf(LINUX).for(['SIGTERM', 'SIGINT', 'SIGHUP'] as const)(
  '%s stops the engine, and leaves no process',
  async (signal) => {
    const { home, child } = await runningApp()
    const living = () =>
      spawnSync('ps', ['-o', 'stat=', '--sid', String(child.pid)])
        .stdout.toString()
        .match(/^[^Z\n]/gm)
    expect(living().length).toBeGreaterThan(2)
    const exited = once(child, 'exit')
    child.kill(signal)
    expect(await exited).toEqual([0, null])
    await expect.poll(living).toBeNull()
    // SQLite removes this file only when it is closed in good order.
    expect(existsSync(`${home.memoryFile}-wal`)).toBe(false)
  },
)

test.runIf(LINUX)('a full disk is one problem, and what was missed arrives when there is room', async () => {
  const { page, child, shop, timesSent, expectAccessible } = await runningApp()
  const limit = (bytes) => execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${bytes}:`])
  limit(0)
  shop.turn('Which currency?', 'Euros.')
  await expectText(page.getByRole('alert'), /memory file.*disk is full/)
  await expectAccessible('full-disk')
  expect(await page.getByRole('alert').count()).toBe(1)

  limit('unlimited')
  await expect.poll(() => timesSent('Which currency?'), { timeout: 45_000 }).toBe(1)
  await expect.poll(() => page.getByRole('alert').count()).toBe(0)
})

test('a damaged memory file is rebuilt, and the window says so', async () => {
  const { home } = await testWorld()
  await runCli(home, ['add', SHOP])
  writeFileSync(home.memoryFile, readFileSync(home.memoryFile).fill(7, 4096))
  const { page, expectAccessible } = await openWindow(home)
  await expectText(page.getByRole('main'), /2 turns from 2 sessions[^]*was damaged, and has been rebuilt/)
  await expectAccessible('rebuilt')
  expect(await page.locator('.notice').count()).toBe(1)
})

test('first run names a store that cannot be read, and counts the others', async () => {
  const { home } = await testWorld()
  writeFileSync(join(home.opencodeData, 'opencode-dev.db'), 'Not a database. '.repeat(100))
  const { page, expectAccessible } = await openWindow(home)
  await expectText(page.locator('.notice'), 'opencode-dev.db')
  await expectText(page.getByRole('main'), /Sessions\s+2/)
  await expectAccessible('first-run-unreadable')
  expect(await page.getByRole('main').innerText()).not.toContain('0 sessions')
})

test('broken settings are one problem, which goes when the file is put right', async () => {
  const { home } = await testWorld()
  await runCli(home, ['add', SHOP])
  const sound = readFileSync(home.settingsFile)
  writeFileSync(home.settingsFile, '{ "projects": [')
  const { page, named, expectAccessible } = await openWindow(home)
  await expectText(page.getByRole('alert'), 'Cannot read the settings')
  await expectAccessible('broken-settings')
  expect(await page.getByRole('alert').count()).toBe(1)
  writeFileSync(home.settingsFile, sound)
  await named('button', 'Pause shop').waitFor()
})
