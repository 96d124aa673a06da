import { existsSync, mkdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startCapture } from '../../main/engine/capture/index.ts'
import { StoreReader } from '../../main/engine/capture/store-reader.ts'
import { indexingNote } from '../../main/memory/notes.ts'
import { DatabaseStore } from '../../main/opencode/database-store.ts'
import { findStores } from '../../main/opencode/stores.ts'
import { QUIET_MS } from '../../main/opencode/turns.ts'
import { testStore, tick } from '../support/store.ts'
import { testCapture } from './harness.ts'

function follow(capture) {
  const service = startCapture(capture.context)
  onTestFinished(() => service.stop())
  return service
}

function spyOn(method) {
  const spy = vi.spyOn(DatabaseStore.prototype, method)
  onTestFinished(() => spy.mockRestore())
  return spy
}

function fill(store, sessions) {
  store.db.transaction(() => {
    for (let index = 0; index < sessions; index++) store.session().turn(`Old ${index}`)
  })
}

test('a store that appears is followed through turns, an undo, a rename and a delete', async () => {
  const capture = testCapture()
  follow(capture)
  const session = testStore(capture.home).session()
  session.turn('One.')
  await expect.poll(capture.queued).toEqual(['One.'])
  session.turn('Two.')
  await expect.poll(capture.queued).toEqual(['One.', 'Two.'])
  session.undo()
  await expect.poll(capture.queued).toEqual(['One.'])
  session.rename('Renamed')
  await expect.poll(() => capture.row(session).title).toBe('Renamed')
  session.delete()
  await expect.poll(() => capture.isDeleted(session)).toBe(true)
})

test('a store is followed on after its whole folder was replaced', async () => {
  const capture = testCapture()
  const first = testStore(capture.home)
  first.session().turn('One.')
  follow(capture)
  await expect.poll(capture.queued).toEqual(['One.'])
  first.close()
  rmSync(capture.home.opencodeData, { recursive: true })
  mkdirSync(capture.home.opencodeData)
  testStore(capture.home).session().turn('Two.')
  await expect.poll(capture.queued).toEqual(['One.', 'Two.'])
})

test('silence closes a turn although nothing more is written', async () => {
  const capture = testCapture()
  const time = tick() - QUIET_MS.unanswered + 1000
  testStore(capture.home).session({ time }).prompt('For context.', { time })
  follow(capture)
  await expect.poll(capture.queued).toEqual(['For context.'])
})

test('a change of settings is acted on when the service is woken', async () => {
  const capture = testCapture()
  const session = testStore(capture.home).session()
  session.turn('One.')
  const service = follow(capture)
  await expect.poll(capture.queued).toEqual(['One.'])
  for (const forgotten of [[session], []]) {
    await capture.forget(...forgotten)
    service.wake()
    await expect.poll(() => capture.prompts(session)).toHaveLength(1 - forgotten.length)
  }
})

test('of many sessions only the one that streams is read, and of that only the last turns', async () => {
  const capture = testCapture()
  const store = testStore(capture.home)
  const session = store.session()
  fill(store, 100)
  for (let turn = 0; turn < 50; turn++) session.turn(`Turn ${turn}`)
  await capture.sync()
  const lastTurn = capture.turns(session).at(-1).created
  const read = spyOn('read')
  follow(capture)
  session.prompt('Stream.')
  for (let step = 0; step < 20; step++) session.respond('', { tools: [{}] })
  session.respond('Done.')
  await expect.poll(() => capture.prompts(session).at(-1)).toBe('Stream.')
  expect(read.mock.calls.filter(([id, from]) => id !== session.id || from < lastTurn)).toEqual([])
})

test('a store that nobody writes is not opened again, whatever our reading left beside it', async () => {
  const capture = testCapture()
  const store = testStore(capture.home)
  store.session().turn('One.')
  store.close()
  utimesSync(store.path, 1000, 1000)
  const bytes = readFileSync(store.path)
  await capture.sync()
  const opened = spyOn('identity')
  const changes = capture.memory.value('SELECT total_changes()')
  await capture.sync()
  expect(opened).not.toHaveBeenCalled()
  expect(capture.memory.value('SELECT total_changes()')).toBe(changes)
  expect(readFileSync(store.path).equals(bytes)).toBe(true)
})

test('OpenCode can empty its WAL while we follow it, and remove it once we are idle', async () => {
  const capture = testCapture()
  const store = testStore(capture.home)
  const closed = spyOn('close')
  store.session().turn('One.')
  follow(capture)
  await expect.poll(capture.queued).toEqual(['One.'])
  expect(store.db.get('PRAGMA wal_checkpoint(TRUNCATE)').busy).toBe(0)
  expect(statSync(`${store.path}-wal`).size).toBe(0)
  store.session().turn('Two.')
  await expect.poll(capture.queued).toEqual(['One.', 'Two.'])
  closed.mockClear()
  await expect.poll(() => closed.mock.calls.length).toBeGreaterThan(0)
  store.close()
  expect(existsSync(`${store.path}-wal`)).toBe(false)
})

test('a first sync reports its progress, reads in a thread, and lets a live turn go first', async () => {
  const capture = testCapture()
  const store = testStore(capture.home)
  fill(store, 600)
  const readHere = spyOn('read')
  const notes = []
  capture.memory.onWrite = () =>
    queueMicrotask(() => {
      const note = indexingNote.read(capture.memory)
      if (note && notes.push(note) === 1) store.session().turn('Live.')
    })
  const service = follow(capture)
  await expect.poll(() => capture.queued().length).toBe(601)
  await service.stop()
  expect(notes[0]).toEqual({ done: 0, total: 600 })
  expect(notes).toContainEqual({ done: 64, total: 600 })
  expect(indexingNote.read(capture.memory)).toBeNull()
  expect(capture.memory.value("SELECT id FROM turn WHERE steps LIKE '%Live.%'")).toBeLessThan(200)
  expect(readHere.mock.calls.length).toBeLessThan(20)
})

test('progress neither stops nor falls back when the settings change during a first sync', async () => {
  const capture = testCapture()
  fill(testStore(capture.home), 600)
  const notes = []
  const reader = new StoreReader(capture.context, findStores(capture.context.config())[0])
  onTestFinished(() => reader.link.close())
  const done = await reader.sweep(async () => {
    if (notes.push(indexingNote.read(capture.memory)) < 4)
      await capture.context.updateSettings(() => ({ logDays: notes.length }))
    return true
  })
  expect([done, capture.queued().length]).toEqual([true, 600])
  expect(new Set(notes.map((note) => note.total))).toEqual(new Set([600]))
  expect(notes).toEqual(notes.toSorted((a, b) => a.done - b.done))
})
