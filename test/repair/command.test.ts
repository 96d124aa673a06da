import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { cliJson, runCli, startCli } from '../support/cli.ts'
import { testHome } from '../support/home.ts'
import { makeProject } from '../support/opencode.ts'
import { testStore } from '../support/store.ts'
import { everyRow } from './rows.ts'

function setUp() {
  const home = testHome()
  const store = testStore(home)
  const [gone, target] = [join(home.path, 'code/gone'), makeProject(home, 'target')]
  for (let at = 0; at < 7; at++) store.session({ directory: gone, title: 'export DB_PASSWORD=hunter2hunter2' })
  return { home, store, gone, target, mapping: ['repair', '--old', gone, '--new', target] }
}

test('it previews, and changes nothing without a yes', async () => {
  const { home, store, gone, mapping } = setUp()
  const before = everyRow(store.path)
  expect((await runCli(home, ['repair'])).stdout).toContain(`${gone} is gone (7 sessions)`)
  const preview = await runCli(home, [...mapping, '--dry-run'])
  expect(preview.stdout).toContain('7 sessions would move')
  expect(preview.stdout).not.toContain('hunter2')
  expect(await runCli(home, mapping)).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') })
  expect(everyRow(store.path)).toEqual(before)
  expect(await cliJson(home, [...mapping, '--migrate', '--yes'])).toMatchObject({ applied: true, moves: { length: 5 } })
})

test('a wrong call names what is wrong', async () => {
  const { home, gone, target } = setUp()
  const calls: [string[], number, string][] = [
    [['--old', gone], 2, 'Name both folders'],
    [['--undo', '--relink'], 2, 'cannot be used with'],
    [['--old', gone, '--new', `${target}x`], 1, 'is not a folder on this disk'],
    [['--old', `${gone}x`, '--new', target], 1, 'No session'],
  ]
  for (const [args, code, message] of calls) {
    expect(await runCli(home, ['repair', ...args])).toMatchObject({ code, stderr: expect.stringContaining(message) })
  }
})

test('a repair that is killed midway changes nothing', async () => {
  const { home, store, gone, mapping } = setUp()
  // Stores are taken in the order of their names. The repair has written to this one when it waits for the other.
  const first = testStore(home, 'opencode-dev.db')
  first.session({ directory: gone })
  const before = [first, store].map(({ path }) => everyRow(path))
  store.db.exec('BEGIN IMMEDIATE')
  const repair = startCli(home, [...mapping, '--yes'])
  await expect.poll(() => existsSync(join(home.memoryFile, '../repairs/000001.json')), { interval: 10 }).toBe(true)
  const probe = new Sqlite(first.path, { timeout: 0 })
  const tryLock = () => {
    try {
      return probe.transaction(() => 'free')
    } catch {
      return 'held'
    }
  }
  await expect.poll(tryLock).toBe('held')
  expect((await repair.stop('SIGKILL')).code).toBe(null)
  probe.close()
  store.db.exec('ROLLBACK')

  expect([first, store].map(({ path }) => everyRow(path))).toEqual(before)
  expect((await runCli(home, ['repair', '--undo'])).stdout).toContain('no repair to undo')
})
