import { statSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { makeProject, realOpenCode } from '../support/opencode.ts'
import { SHOP } from '../support/world.ts'
import { BALANCED } from './ledger.ts'
import { stressRig } from './rig.ts'

test('a writer that waits for no lock is never refused, and can empty its WAL, while we read', async () => {
  const { store, ledger, audit, watch, expectAllStoredOnce } = await stressRig({ sessions: 220 })
  const session = store.session({ directory: SHOP })
  store.db.exec('PRAGMA busy_timeout = 0')
  await watch()

  for (let turn = 0; turn < 300; turn++) {
    ledger.turn(session)
    await setImmediate()
  }
  const emptyWal = () => (store.db.exec('PRAGMA wal_checkpoint(TRUNCATE)'), statSync(`${store.path}-wal`).size)
  await expect.poll(emptyWal).toBe(0)
  await expect.poll(audit, { timeout: 50_000 }).toEqual(BALANCED)
  await expectAllStoredOnce()
})

test(
  'the real OpenCode finishes every turn of four busy sessions during a first sync',
  { timeout: 240_000 },
  async () => {
    const { graphiti, home, watch } = await stressRig({ sessions: 220 })
    const shop = makeProject(home, 'shop')
    const script = ({ prompt }) => `Settled: ${prompt}.`
    const server = await (await realOpenCode(home, '1.x', { script })).serve()
    const sessions = await Promise.all([0, 1, 2, 3].map(() => server.createSession(shop)))
    const topics = sessions.map((_, at) => [0, 1, 2].map((turn) => `topic${at}${turn}`))

    await watch([shop])
    await Promise.all(
      sessions.map(async (session, at) => {
        for (const topic of topics[at]) await server.prompt(session, topic)
      }),
    )
    const settled = () => graphiti.received.flatMap(({ body }) => body.match(/(?<=Settled: )topic\d+/g) ?? []).sort()
    await expect.poll(settled).toEqual(topics.flat())
  },
)
