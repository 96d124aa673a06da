import { readdirSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { startCli } from '../support/cli.ts'
import { testContext } from '../support/context.ts'
import { seeded } from './ledger.ts'
import { SEED, STACK, stressRig } from './rig.ts'

const KILLS_A_ROUND = 8
const ROUNDS = Math.ceil(Number(process.env.STRESS_KILLS ?? KILLS_A_ROUND) / KILLS_A_ROUND)
/** Enough for a first sync to read in a thread, and to commit several batches. */
const SESSIONS = 200

const rounds = Array.from({ length: ROUNDS }, (_, round) => ({ round, kind: round % 2 ? 'mcp' : 'rest' }))

test.each(rounds)(
  `kill -9 at ${KILLS_A_ROUND} random moments of sync and delivery loses and doubles nothing ($kind, round $round)`,
  { timeout: 240_000 },
  async ({ round, kind }) => {
    const { graphiti, home, addTurns, expectAllStoredOnce } = await stressRig({ sessions: SESSIONS, kind })
    const { random, below, pick } = seeded(`${SEED} ${round}`)

    for (let kill = 0; kill < KILLS_A_ROUND; kill++) {
      const { output, child, stop } = startCli(home, [pick(['sync', 'watch']), '--all'])
      // Moments count from a sign of work, as most of the time from the start is Node's own.
      const indexing = kill < KILLS_A_ROUND / 2
      const walTime = () => statSync(`${home.memoryFile}-wal`, { throwIfNoEntry: false })?.mtimeMs
      const [written, requests] = [walTime(), graphiti.requests.length + 1 + below(20)]
      const begun = () => (indexing ? walTime() !== written : graphiti.requests.length >= requests)
      await expect.poll(() => begun() || child.exitCode !== null, { interval: 2, timeout: 60_000 }).toBe(true)
      await sleep(random() ** 2 * (indexing ? 300 : 20))
      expect((await stop('SIGKILL')).code, output.stderr).toBeNull()
      expect(output.stderr).not.toMatch(STACK)
      addTurns(5)
    }
    await expectAllStoredOnce()
    expect(testContext(home).context.memory.tuples('PRAGMA integrity_check').flat()).toEqual(['ok'])
    expect(readdirSync(dirname(home.memoryFile)).join()).not.toContain('damaged')
  },
)
