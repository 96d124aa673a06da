import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { cliJson, runCli } from '../support/cli.ts'
import { SHOP, testWorld } from '../support/world.ts'

function withFile(path, work) {
  const db = new Sqlite(path)
  try {
    return work(db)
  } finally {
    db.close()
  }
}

function overwrite(path, position, length) {
  const file = openSync(path, 'r+')
  writeSync(file, Buffer.alloc(length, 'damage'), 0, length, position)
  closeSync(file)
}

test.each([
  ['its header', (path) => overwrite(path, 0, 100)],
  [
    'one table',
    (path) => {
      const page = withFile(path, (db) => db.value("SELECT rootpage FROM sqlite_schema WHERE name = 'project'"))
      const size = withFile(path, (db) => db.value('PRAGMA page_size'))
      overwrite(path, (page - 1) * size, size)
    },
  ],
])('a file damaged in %s is set aside and rebuilt, and nothing is sent twice', async (_, damage) => {
  const { home, shop, status, timesSent } = await testWorld()
  await runCli(home, ['sync', SHOP])
  damage(home.memoryFile)
  shop.turn('Which currency?', 'Euros.')

  expect(await runCli(home, ['sync', SHOP])).toMatchObject({ code: 0, stderr: expect.stringContaining('damaged') })
  expect(['Floats or', 'Which currency'].map(timesSent)).toEqual([1, 1])
  const folder = dirname(home.memoryFile)
  const aside = readdirSync(folder).find((name) => /damaged-\d+$/.test(name))
  expect((await status()).problems).toMatchObject([{ severity: 'notice', remedy: expect.stringContaining(aside) }])
  rmSync(`${folder}/${aside}`)
  expect((await status()).problems).toEqual([])
})

test('a file that is deleted under a running engine is rebuilt', async () => {
  const { home, shop, status, timesSent, watch } = await testWorld()
  const running = await watch([SHOP])
  await expect.poll(() => running.output.stderr).toContain('confirmed')
  for (const suffix of ['', '-wal', '-shm']) rmSync(home.memoryFile + suffix)
  await expect.poll(() => running.output.stderr).toContain('is rebuilt')
  shop.turn('Which currency?', 'Euros.')
  await expect.poll(status).toMatchObject({ running: true, totals: { confirmed: 2 } })
  expect(['Floats or', 'Which currency'].map(timesSent)).toEqual([1, 1])
})

test('a file from a newer version is refused, untouched', async () => {
  const { home } = await testWorld()
  await cliJson(home, ['status'])
  withFile(home.memoryFile, (db) => db.exec('PRAGMA user_version = 999'))
  const before = readFileSync(home.memoryFile)
  for (const command of ['status', 'sync', 'watch']) {
    expect(await runCli(home, [command])).toMatchObject({ code: 1, stderr: expect.stringContaining('newer') })
  }
  expect(readFileSync(home.memoryFile).equals(before)).toBe(true)
})

test("another program's file is refused, untouched", async () => {
  const { home, store } = await testWorld()
  const notes = `${home.path}/notes.txt`
  writeFileSync(notes, 'Not a database, and not ours to move.')
  mkdirSync(`${home.path}/folder`)
  for (const path of [store.path, notes, `${home.path}/folder`]) {
    const { mode, mtimeMs } = statSync(path)
    const result = await runCli(home, ['status'], { env: { STATE_FILE: path } })
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/^[^\n]*STATE_FILE[^\n]*\n$/) })
    expect(statSync(path)).toMatchObject({ mode, mtimeMs })
  }
})
