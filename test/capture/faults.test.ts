import { closeSync, openSync, readFileSync, statSync, utimesSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { prepare } from '../../main/engine/capture/prepare.ts'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { normaliseV1 } from '../../main/opencode/normalise-v1.ts'
import { normaliseV2 } from '../../main/opencode/normalise-v2.ts'
import { sessionHeader } from '../../main/opencode/session.ts'
import { splitTurns } from '../../main/opencode/turns.ts'
import { recordedSessions, recordedStore, testStore } from '../support/store.ts'
import { testCapture } from './harness.ts'

function start(options = {}) {
  const capture = testCapture(options)
  const store = testStore(capture.home)
  const session = store.session()
  session.turn('Before.')
  const problems = () => capture.problems().map(({ code, message }) => `${code.split(':')[0]} ${message}`)
  return { capture, store, session, problems }
}

/** JSON text of this many megabytes, made inside SQLite. */
const padded = (head, megabytes, tail) => `'${head}' || hex(zeroblob(${megabytes} * 524288)) || '${tail}'`

test.each([
  ['damaged', (path) => writeFileSync(path, 'not a database '.repeat(100))],
  ['unknown', (path) => withDatabase(path, 'CREATE TABLE conversation_v9 (id)')],
  ['unknown', (path) => withDatabase(path, 'CREATE TABLE session (uuid); CREATE TABLE project (time_created)')],
])('a store that is %s is a problem until it is put right, and the others are read', async (what, spoil) => {
  const { capture, problems } = start()
  spoil(join(capture.home.opencodeData, 'opencode-bad.db'))
  await capture.sync()
  expect(problems()).toEqual([expect.stringMatching(new RegExp(`^store.${what} .*opencode-bad.db`))])
  expect(capture.queued()).toEqual(['Before.'])
  testStore(capture.home, 'opencode-bad.db').session().turn('Mended.')
  await capture.sync()
  expect([problems(), capture.queued()]).toEqual([[], ['Before.', 'Mended.']])
})

function withDatabase(path, sql) {
  const db = new Sqlite(path)
  db.exec(sql)
  db.close()
}

test('a locked store is a problem that heals, and deletes nothing', async () => {
  const { capture, store, session, problems } = start()
  await capture.sync()
  store.db.exec('PRAGMA locking_mode = EXCLUSIVE')
  session.turn('After.')
  await capture.sync()
  expect([problems(), capture.isDeleted(session)]).toEqual([[expect.stringMatching(/^store.locked/)], false])
  store.close()
  await capture.sync()
  expect([problems(), capture.queued()]).toEqual([[], ['Before.', 'After.']])
})

test('an OPENCODE_DB that names no file is pointed out', async () => {
  const { capture, problems } = start({ OPENCODE_DB: 'opencdoe.db' })
  await capture.sync()
  expect([problems(), capture.queued()]).toEqual([[expect.stringMatching(/^store.missing .*opencdoe.db/)], []])
})

test('a damaged page costs only the sessions that are on it', async () => {
  const { capture, store, session, problems } = start()
  const hit = store.session()
  hit.turn('Long.', 'x'.repeat(40_000))
  const page = store.db.value("SELECT min(pageno) FROM dbstat WHERE name = 'part' AND pagetype = 'overflow'")
  store.close()
  const file = openSync(store.path, 'r+')
  writeSync(file, Buffer.alloc(4096, 255), 0, 4096, (page - 1) * 4096)
  closeSync(file)
  await capture.sync()
  expect(capture.prompts(session)).toEqual(['Before.'])
  expect(problems()).toEqual([expect.stringMatching(new RegExp(`^store.rows .*${hit.id}`))])
})

test.each([
  ['cut short', '{"type":"text","text":"ab'],
  ['nested too deeply', `{"type":"tool","state":${'['.repeat(5000)}${']'.repeat(5000)}}`],
])('a part that is %s is reported and skipped, and all else arrives', async (_, data) => {
  const { capture, session, problems } = start()
  session.prompt('Hit.')
  session.part(session.respond('Still here.'), data)
  await capture.sync()
  session.turn('After.')
  await capture.sync()
  expect(capture.lines(session)[1]).toBe('answered | prompt: Hit. | answer: Still here.')
  expect(capture.queued()).toEqual(['Before.', 'Hit.', 'After.'])
  expect(problems()).toEqual([expect.stringMatching(/^store.rows .* a part of message msg_\w+ is not valid JSON/)])
  session.delete()
  await capture.sync()
  expect(problems()).toEqual([])
})

test('a row that becomes unreadable does not make its turn look undone', async () => {
  const { capture, store, session } = start()
  const prompt = session.turn('Hit.')
  await capture.sync()
  const [, before] = capture.turns(session)
  store.db.run("UPDATE message SET data = '{' WHERE id = ?", prompt)
  session.turn('After.')
  await capture.sync()
  expect(capture.turns(session)[1]).toEqual(before)
  expect(capture.queued()).toEqual(['Before.', 'Hit.', 'After.'])
})

test('invalid UTF-8 is replaced, not refused', async () => {
  const { capture, store, session } = start()
  const prompt = session.turn('?')
  store.db.run(`UPDATE part SET data = '{"type":"text","text":"a' || x'ffc0' || 'b"}' WHERE message_id = ?`, prompt)
  await capture.sync()
  expect(capture.prompts(session)[1]).toMatch(/^a\ufffd+b$/)
})

test('a user message that is huge with diffs is never parsed, and its turn is whole', async () => {
  const { capture, store, session, problems } = start()
  store.db.run(`UPDATE message SET data = ${padded('not even JSON', 2, '')} WHERE id = ?`, session.turn('Diffs.'))
  await capture.sync()
  expect([capture.lines(session)[1], problems()]).toEqual(['answered | prompt: Diffs. | answer: Done.', []])
})

test.each([
  [17, /^\[This prompt was left out: it is larger than 16 MB/],
  [5, /^\[5242880 characters left out: the limit is 4000000/],
])('a prompt of %i MB is replaced by the reason, and its answer arrives', async (megabytes, reason) => {
  const { capture, store, session } = start()
  const data = padded('{"type":"text","text":"', megabytes, '"}')
  store.db.run(`UPDATE part SET data = ${data} WHERE message_id = ?`, session.turn('?', 'Too long.'))
  await capture.sync()
  expect(capture.turns(session)[1].steps.map((step) => step.text)).toEqual([expect.stringMatching(reason), 'Too long.'])
})

test('an unreadable 2.x row is reported and skipped', async () => {
  const capture = testCapture()
  const { queued } = recordedSessions('2.2.5')
  const path = recordedStore(capture.home, '2.2.5')
  withDatabase(path, `UPDATE session_message SET data = 'oops' WHERE id = '${queued.messages.data[1].id}'`)
  await capture.sync()
  expect(capture.turns(queued).map((turn) => turn.outcome)).toEqual(['unanswered', 'answered'])
  expect(capture.problems()).toMatchObject([{ message: expect.stringContaining(queued.id) }])
})

test('a legacy file that is being rewritten is waited for; one that stays broken is reported', async () => {
  const capture = testCapture()
  const { queued } = recordedSessions('1.1.65')
  const file = join(recordedStore(capture.home, '1.1.65'), 'message', queued.id, `${queued.messages[1].info.id}.json`)
  writeFileSync(file, readFileSync(file, 'utf8').slice(0, 20))
  vi.useFakeTimers({ toFake: ['Date'], now: statSync(file).mtime })
  await capture.sync().finally(vi.useRealTimers)
  expect([capture.turns(queued), capture.problems()]).toEqual([[], []])
  utimesSync(file, 1, 1)
  await capture.sync()
  expect(capture.turns(queued).map((turn) => turn.outcome)).toEqual(['unanswered', 'answered'])
  expect(capture.problems()).toMatchObject([{ message: expect.stringContaining(queued.id) }])
})

test('recorded messages with any field replaced by any value never throw, and give well-formed turns', async () => {
  const conversations = [
    ...Object.values(recordedSessions('1.19.5')).map(({ messages }) => [normaliseV1, messages]),
    ...Object.values(recordedSessions('2.2.5')).map(({ messages }) => [normaliseV2, messages?.data]),
  ].filter(([, messages]) => messages?.length)
  const slots = (node) =>
    Object.keys(node).flatMap((key) => [[node, key], ...(node[key] instanceof Object ? slots(node[key]) : [])])
  const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.jsonValue(), fc.constant('\ud800'))), {
    maxLength: 30,
    size: 'max',
  })
  await fc.assert(
    fc.property(fc.constantFrom(...conversations), edits, ([normalise, original], changes) => {
      const damaged = structuredClone(original)
      const places = slots(damaged)
      for (const [at, value] of changes) Reflect.set(...places[at % places.length], value)
      const messages = normalise(damaged)
      const read = { ...splitTurns(messages, 0, Infinity), header: sessionHeader({}), messages, from: 0 }
      const { finished } = prepare(read, { includeToolOutput: true, directory: '/', forgottenAt: 0 }, (text) => text)
      for (const turn of finished) expect(turn.key).toMatch(/^\d+-[0-9a-f]{6}$/)
      expect(JSON.stringify(finished)).not.toMatch(/\\ud[89a-f]/)
    }),
    { seed: 1, numRuns: 400 },
  )
})
