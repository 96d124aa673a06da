import { renameSync, rmSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { ingestSession, needsFetching } from '../../main/engine/capture/ingest.ts'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { normaliseV1 } from '../../main/opencode/normalise-v1.ts'
import { normaliseV2 } from '../../main/opencode/normalise-v2.ts'
import { openStore } from '../../main/opencode/open-store.ts'
import { findStores } from '../../main/opencode/stores.ts'
import { splitTurns } from '../../main/opencode/turns.ts'
import { makeHome } from '../support/home.ts'
import { insert, recordedSessions, recordedStore, sessionWriter } from '../support/store.ts'
import { AFTER_RECORDINGS, EXPECTED } from './expected.ts'
import { openCapture, testCapture } from './harness.ts'

const SERVER = 'http://remote.invalid'

beforeAll(() => void vi.useFakeTimers({ toFake: ['Date'], now: AFTER_RECORDINGS }))
afterAll(() => void vi.useRealTimers())

function served(name, messages) {
  if (!messages.data) return normaliseV1(messages)
  // 1.x lists the newest first on this route.
  return normaliseV2(name === 'v2-api' ? messages.data.toReversed() : messages.data)
}

describe.each(Object.keys(EXPECTED))('OpenCode %s', (version) => {
  const sessions = recordedSessions(version)
  const homes = [makeHome(), makeHome()]
  const [local, remote] = homes.map((home) => openCapture(home))
  let store

  beforeAll(async () => {
    recordedStore(local.home, version)
    await local.sync()
    store = openStore(findStores(local.context.config())[0])
    store.stamps()
  })
  afterAll(() => {
    for (const open of [store, local.memory, remote.memory]) open.close()
    for (const home of homes) home.remove()
  })

  test.each(Object.keys(sessions))('%s', (name) => {
    expect(local.lines(sessions[name])).toEqual(EXPECTED[version][name])
  })

  test('every turn is queued once, but none of a subagent', () => {
    const sent = Object.keys(sessions).filter((name) => !name.endsWith('-child'))
    const keys = new Set(sent.flatMap((name) => local.turns(sessions[name]).map((turn) => turn.key)))
    const queued = local.column(
      "SELECT key FROM outbox JOIN turn ON id = turn_id WHERE steps NOT LIKE '%staging database%'",
    )
    expect([queued.length, new Set(queued)]).toEqual([keys.size, keys])
    expect(local.problems()).toEqual([])
  })

  // No server was recorded on the migrated file.
  if (version.includes('then')) return

  test('a server gives the same turns, keys and usage as the store', async () => {
    for (const [name, session] of Object.entries(sessions).filter(([each]) => each !== 'delete')) {
      const header = store.header(session.id)
      expect(needsFetching(local.context, SERVER, header, 'a')).toBe(false)
      expect(needsFetching(remote.context, SERVER, header, 'a')).toBe(true)
      await ingestSession(remote.context, SERVER, header, served(name, session.messages), 'a')
      expect(needsFetching(remote.context, SERVER, header, 'a')).toBe(false)
      const [here, there] = [local, remote].map((side) => side.turns(session).map((turn) => ({ ...turn, id: 0 })))
      expect(there, name).toEqual(here)
    }
    expect(remote.cost()).toBe(local.cost())
  })
})

test('reasoning is counted apart from output, also where the version counts it within', async () => {
  const firstCall = async (version) => {
    const capture = testCapture()
    recordedStore(capture.home, version)
    await capture.sync()
    return capture.memory.get('SELECT output, reasoning FROM model_call WHERE reasoning ORDER BY created')
  }
  expect(await firstCall('1.1.65')).toEqual({ output: 53, reasoning: 16 })
  expect(await firstCall('1.19.5')).toEqual({ output: 53, reasoning: 16 })
})

describe('a file that 2.x has migrated', () => {
  const sessions = recordedSessions('1.19.5')

  async function migrated() {
    const capture = testCapture()
    const db = new Sqlite(recordedStore(capture.home, '1.19.5-then-2.2.5'))
    await capture.sync()
    const change = async (work) => {
      work(db)
      db.close()
      await capture.sync()
    }
    return { capture, change }
  }

  test('keeps the keys of the prompts that it copied, despite its notes', () => {
    const db = new Sqlite(recordedStore(testCapture().home, '1.19.5-then-2.2.5'))
    const { id, messages } = sessions.attachments
    const rows = db.all('SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq', id)
    db.close()
    const keys = (conversation) => splitTurns(conversation, 0, Date.now()).turns.map((turn) => turn.key)
    expect(rows[0].data).toContain('Attachment unavailable')
    expect(keys(normaliseV2(rows.map((row) => ({ ...row, ...JSON.parse(row.data) }))))).toEqual(
      keys(normaliseV1(messages)),
    )
  })

  test('adds only the new turns, and keeps the conversation that the migration loses', async () => {
    const capture = testCapture()
    const path = recordedStore(capture.home, '1.19.5')
    await capture.sync()
    const before = capture.column('SELECT id FROM turn')
    capture.memory.run('DELETE FROM outbox')
    for (const suffix of ['-wal', '-shm']) rmSync(path + suffix, { force: true })
    recordedStore(capture.home, '1.19.5-then-2.2.5')
    await capture.sync()
    expect(capture.queued()).toEqual([
      '"Now add a refunds column."',
      '"Is the staging database anonymised?"',
      '"And the metrics port?"',
    ])
    expect(capture.column('SELECT id FROM turn')).toEqual(expect.arrayContaining(before))
    expect(capture.prompts(sessions['v2-api'])).toHaveLength(1)
  })

  test('an undo in 2.x takes back a turn that the 1.x tables still hold', async () => {
    const { capture, change } = await migrated()
    const { id, messages } = sessions.queued
    await change((db) => {
      db.run(
        'DELETE FROM session_message WHERE session_id = ? AND time_created >= ?',
        id,
        messages[2].info.time.created,
      )
      const created = AFTER_RECORDINGS - 3_600_000
      const data = JSON.stringify({ text: 'Instead.', time: { created } })
      const row = { id: 'msg_new', session_id: id, type: 'user', seq: 99, time_created: created, time_updated: 0, data }
      insert(db, 'session_message', row)
    })
    expect(capture.prompts({ id })).toEqual(['Describe our pagination scheme.', 'Instead.'])
  })

  test('an undo in 1.x takes back a turn that the 2.x tables still hold', async () => {
    const { capture, change } = await migrated()
    const { id, messages } = sessions.queued
    await change((db) => {
      db.run('DELETE FROM message WHERE id IN (?, ?)', messages[2].info.id, messages[3].info.id)
      sessionWriter(db, id).turn('Instead.')
    })
    expect(capture.prompts({ id })).toEqual(['Describe our pagination scheme.', 'Instead.'])
  })

  test.each(['session', 'session_v2'])('a session that is removed from %s alone is deleted', async (table) => {
    const { capture, change } = await migrated()
    await change((db) => db.run(`DELETE FROM ${table} WHERE id = ?`, sessions.retry.id))
    expect(capture.isDeleted(sessions.retry)).toBe(true)
    expect(capture.prompts(sessions.retry)).toHaveLength(1)
  })
})

test('several channels and a legacy tree are read together, and a copy of a store adds nothing', async () => {
  const capture = testCapture()
  recordedStore(capture.home, '1.1.65')
  recordedStore(capture.home, '1.19.5')
  const dev = recordedStore(capture.home, '2.2.5', 'opencode-dev.db')
  await capture.sync()
  for (const version of ['1.1.65', '1.19.5', '2.2.5']) {
    expect(capture.turns(recordedSessions(version).fork)).toHaveLength(3)
  }
  const before = [capture.queued(), capture.cost()]
  recordedStore(capture.home, '1.19.5', 'opencode-copy.db')
  renameSync(dev, dev.replace('dev.db', 'next.db'))
  await capture.sync()
  expect([capture.queued(), capture.cost()]).toEqual(before)
  expect(findStores(capture.context.config()).map((store) => store.channel)).toEqual([
    'copy',
    'next',
    'latest',
    'legacy',
  ])
})
