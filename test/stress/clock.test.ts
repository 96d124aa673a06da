import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { cliJson, runCli } from '../support/cli.ts'
import { BLOG, SHOP } from '../support/world.ts'
import { BALANCED } from './ledger.ts'
import { STACK, stressRig } from './rig.ts'

const HOUR = 3_600_000
const YEAR = 365 * 24 * HOUR

/** Gives every process of the home a wall clock that `set` moves. Timers go on evenly, as on a real computer. */
function movableClock(home) {
  const file = join(home.path, 'clock')
  const source = `
    import { readFileSync } from 'node:fs'
    const Real = Date
    const now = () => Real.now() + Number(readFileSync(${JSON.stringify(file)}, 'utf8'))
    globalThis.Date = new Proxy(Real, {
      construct: (_, values, target) => Reflect.construct(Real, values.length ? values : [now()], target),
      get: (_, name) => (name === 'now' ? now : Real[name]),
    })`
  home.env.NODE_OPTIONS = `--import data:text/javascript,${encodeURIComponent(source)}`
  let offset = 0
  const set = (ms) => {
    writeFileSync(`${file}.new`, String((offset = ms)))
    renameSync(`${file}.new`, file)
  }
  set(0)
  return { set, now: () => Date.now() + offset }
}

test('turns arrive once while the clock jumps both ways, in old sessions and new, also in mid-flight', async () => {
  const { graphiti, home, store, ledger, audit, watch, expectAllStoredOnce } = await stressRig({ sessions: 0 })
  const clock = movableClock(home)
  const old = store.session({ directory: SHOP })
  await runCli(home, ['add', SHOP])
  const running = await watch([])

  for (const offset of [0, -HOUR, 0, YEAR, 0, -YEAR, HOUR, 0]) {
    graphiti.jobMs = null
    ledger.turn(old, { time: clock.now() })
    await expect.poll(() => graphiti.jobs.length, { message: `before the jump to ${offset}` }).toBeGreaterThan(0)
    clock.set(offset)
    graphiti.jobMs = 0
    graphiti.drain()
    ledger.turn(store.session({ directory: SHOP, time: clock.now() }), { time: clock.now() })
    await expect.poll(audit, { message: `after the jump to ${offset}` }).toEqual(BALANCED)
  }
  expect((await running.stop()).stderr).not.toMatch(STACK)
  await expectAllStoredOnce()
})

test('a project that was connected while the clock ran ahead gets its later turns, and no earlier ones', async () => {
  const { graphiti, home, store, ledger, audit } = await stressRig({ sessions: 0 })
  const clock = movableClock(home)
  const session = store.session({ directory: BLOG })
  session.turn('Said before it was connected.', 'Done.', { time: Date.now() - 2 * HOUR })
  clock.set(YEAR)
  await runCli(home, ['add', BLOG])
  clock.set(0)
  ledger.turn(session)
  expect(await cliJson(home, ['sync'])).toMatchObject({ confirmed: 1 })
  expect(audit()).toEqual(BALANCED)
  expect(JSON.stringify(graphiti.received)).not.toContain('Said before')
})
