import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { runCli } from '../support/cli.ts'
import { seeded } from './ledger.ts'
import { SEED, STACK, stressRig } from './rig.ts'

const PAGE = 4096
const noise = (length, { below }) => Buffer.from(Array.from({ length }, () => below(256)))
const anyPage = (file, { below }) => below(file.length / PAGE) * PAGE

/** As disks, power cuts and file synchronisers leave a file. */
const DAMAGE = {
  'cut short': (file, { below }) => file.subarray(0, below(file.length)),
  'a page of zeros'(file, dice) {
    const at = anyPage(file, dice)
    return file.fill(0, at, at + PAGE)
  },
  'a sector of noise'(file, dice) {
    noise(512, dice).copy(file, dice.below(file.length / 512) * 512)
    return file
  },
  'a page in the wrong place'(file, dice) {
    const from = anyPage(file, dice)
    return file.copyWithin(anyPage(file, dice), from, from + PAGE)
  },
  'flipped bits'(file, { below }) {
    for (let flip = 0; flip < 20; flip++) file[below(file.length)] ^= 1 << below(8)
    return file
  },
}

const kinds = Object.keys(DAMAGE)
const rounds = Array.from({ length: Number(process.env.STRESS_DAMAGE ?? kinds.length) }, (_, round) => ({
  round,
  damage: kinds[round % kinds.length],
}))

test.each(rounds)('a memory file with $damage loses and doubles nothing (round $round)', async ({ round, damage }) => {
  const { home, addTurns, expectAllStoredOnce } = await stressRig({ sessions: 10 })
  await runCli(home, ['sync', '--all'])
  addTurns(10)
  // Delivered, queued and unread turns all meet the damage.
  await runCli(home, ['sync', '--all', '--local'])
  addTurns(5)
  writeFileSync(home.memoryFile, DAMAGE[damage](readFileSync(home.memoryFile), seeded(`${SEED} ${round}`)))

  const { code, stderr } = await runCli(home, ['sync', '--all', '--timeout', '8'])
  expect(stderr).not.toMatch(STACK)
  expect(code, stderr).toBe(0)
  await expectAllStoredOnce()
})
