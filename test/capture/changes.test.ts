import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { recordedSessions, recordedStore, testStore } from '../support/store.ts'
import { testCapture } from './harness.ts'

async function start() {
  const capture = testCapture()
  const store = testStore(capture.home)
  const session = store.session({ title: 'Prices' })
  session.turn('One.', 'Yes.', { cost: 0.5 })
  session.turn('Two, on zebras.', 'Yes.', { cost: 0.5 })
  await capture.sync()
  return { capture, store, session }
}

const BOTH = ['One.', 'Two, on zebras.']
const removeFiles = (path) => ['', '-wal', '-shm'].forEach((suffix) => rmSync(path + suffix, { force: true }))

test('a $1 session that is forked three times, with $0.10 added, cost $1.10 and has three turns', async () => {
  const { capture, session } = await start()
  const [, , last] = [session.fork(), session.fork(), session.fork().fork()]
  last.turn('Three.', 'Yes.', { cost: 0.1 })
  await capture.sync()
  expect(capture.cost()).toBe(1.1)
  expect(capture.queued()).toEqual([...BOTH, 'Three.'])
  expect(capture.prompts(last)).toEqual([...BOTH, 'Three.'])
  expect(capture.column('SELECT total(cost) FROM model_call WHERE session_id = ?', capture.row(session).id)).toEqual([
    1,
  ])
})

test('an undo takes a turn out of the memory and the queue but not the bill, and a redo brings it back', async () => {
  const { capture, session } = await start()
  session.undo()
  await capture.sync()
  expect([capture.prompts(session), capture.queued(), capture.cost()]).toEqual([['One.'], ['One.'], 1])
  expect(capture.column("SELECT rowid FROM turn_search WHERE turn_search MATCH 'zebras'")).toEqual([])
  session.redo()
  await capture.sync()
  expect([capture.prompts(session), capture.queued(), capture.cost()]).toEqual([BOTH, BOTH, 1])
})

test('an undo that was never seen pending shows in the rows that are gone', async () => {
  const { capture, session } = await start()
  session.undo()
  session.undo()
  session.turn('Afresh.')
  await capture.sync()
  expect(capture.queued()).toEqual(['Afresh.'])
})

test('an undo inside a fork leaves the turn to its source, until that lets go too', async () => {
  const { capture, session } = await start()
  const fork = session.fork()
  await capture.sync()
  fork.undo()
  await capture.sync()
  expect([capture.prompts(fork), capture.prompts(session), capture.queued()]).toEqual([['One.'], BOTH, BOTH])
  session.undo()
  await capture.sync()
  expect(capture.queued()).toEqual(['One.'])
})

test('a turn that is forked and then undone in the source, all unseen, never leaves', async () => {
  const { capture, session } = await start()
  const before = capture.turns(session)
  const fork = session.fork()
  session.undo()
  await capture.sync()
  expect([capture.prompts(session), capture.turns(fork)]).toEqual([['One.'], before])
})

test('a rename and an archive show, though they leave the time of the session alone', async () => {
  const { capture, session } = await start()
  session.rename('Tariffs')
  session.archive()
  await capture.sync()
  expect(capture.column('SELECT title, archived FROM session')).toEqual(['Tariffs', 1])
  expect(capture.column("SELECT count(*) FROM title_search WHERE title_search MATCH 'prices'")).toEqual([0])
})

test('a deleted session stays in the history, marked, and nothing more of it is sent', async () => {
  const { capture, session } = await start()
  session.delete()
  await capture.sync()
  expect([capture.isDeleted(session), capture.prompts(session), capture.queued()]).toEqual([true, BOTH, []])
})

test('a store that vanishes, or is replaced by a new one, has deleted and undone nothing', async () => {
  const { capture, store, session } = await start()
  store.close()
  removeFiles(store.path)
  await capture.sync()
  testStore(capture.home).session().turn('New.')
  await capture.sync()
  expect([capture.isDeleted(session), capture.queued()]).toEqual([false, [...BOTH, 'New.']])
})

test('two processes that read at once store each turn once', async () => {
  const { capture, store } = await start()
  for (let index = 0; index < 150; index++) store.session().turn(`Question ${index}`)
  await Promise.all([capture.sync(), testCapture({}, capture.home).sync()])
  expect(capture.queued()).toHaveLength(152)
  expect(capture.cost()).toBe(2.5)
})

describe('a legacy tree that was imported into a database', () => {
  const { id, directory, messages } = recordedSessions('1.1.65').queued
  const PROMPTS = ['Describe our pagination scheme.', 'Also, what is the largest page size?']

  function imported(count) {
    const capture = testCapture()
    const tree = recordedStore(capture.home, '1.1.65')
    const session = testStore(capture.home).session({ id, directory, time: messages[0].info.time.created })
    for (const { info, parts } of messages.slice(0, count)) session.message({ ...info, parentID: undefined }, parts)
    return { capture, session, tree }
  }

  test('fills in what a partial import left out', async () => {
    const { capture, session } = imported(2)
    await capture.sync()
    expect(capture.prompts(session)).toEqual(PROMPTS)
  })

  test('does not bring back a turn that was undone after the import', async () => {
    const { capture, session } = imported(2)
    session.turn('Instead.', 'Yes.', { time: messages[0].info.time.created + 86_400_000 })
    await capture.sync()
    expect(capture.prompts(session)).toEqual([PROMPTS[0], 'Instead.'])
  })

  test('does not keep a deleted session alive', async () => {
    const { capture, session } = imported(4)
    await capture.sync()
    session.delete()
    await capture.sync()
    expect(capture.isDeleted(session)).toBe(true)
  })

  test('is read on when the old version writes to it again', async () => {
    const { capture, session, tree } = imported(4)
    await capture.sync()
    const write = (folder, name, content) => {
      mkdirSync(join(tree, folder), { recursive: true })
      writeFileSync(join(tree, folder, `${name}.json`), JSON.stringify(content))
    }
    const created = messages.at(-1).info.time.completed + 10
    write(`message/${id}`, 'msg_u', { role: 'user', time: { created } })
    write('part/msg_u', 'prt_1', { type: 'text', text: 'Again.' })
    const time = { created: created + 1, completed: created + 2 }
    write(`message/${id}`, 'msg_a', { role: 'assistant', parentID: 'msg_u', finish: 'stop', time })
    await capture.sync()
    expect(capture.prompts(session)).toEqual([...PROMPTS, 'Again.'])
  })
})
