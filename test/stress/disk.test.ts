import { execFileSync } from 'node:child_process'
import { chmodSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { runCli } from '../support/cli.ts'
import { BALANCED } from './ledger.ts'
import { STACK, stressRig } from './rig.ts'

/** Root may write to any file, unless it gives that right up. */
const AS_A_USER =
  process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-dac_override'] : ['env']
const withFilesUpTo = (blocks) => ['sh', '-c', `ulimit -f ${blocks} && exec "$@"`, 'sh']
const expectOneLine = ({ code, stderr }, cause) => {
  expect(stderr).not.toMatch(STACK)
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(cause) })
}

test('a first sync that runs out of room at any stage says so, and the next one finishes it', async () => {
  const { runUnder, expectAllStoredOnce } = await stressRig({ sessions: 30 })
  for (const blocks of [0, 16, 128, 700, 1400, 2500]) {
    expectOneLine(await runUnder(withFilesUpTo(blocks), ['sync', '--all']), /memory file.*disk/)
  }
  await expectAllStoredOnce()
})

test('a running engine says that the disk is full, and catches up by itself when there is room', async () => {
  const { graphiti, addTurns, audit, watch, expectAllStoredOnce } = await stressRig()
  const running = await watch()
  const limit = (bytes) => execFileSync('prlimit', [`--pid=${running.child.pid}`, `--fsize=${bytes}:`])
  await expect.poll(audit).toEqual(BALANCED)

  // The worst moment: Graphiti has taken an episode, and that cannot be written down.
  graphiti.intercept = ({ path }) => {
    if (path === '/messages') limit(0)
  }
  addTurns(3)
  await expect.poll(() => audit().lost.length).toBeLessThan(6)
  graphiti.intercept = undefined
  addTurns(3)
  await expect.poll(() => running.output.stderr).toMatch(/memory file.*disk/)

  limit('unlimited')
  await expect.poll(audit, { timeout: 50_000 }).toEqual(BALANCED)
  await expectAllStoredOnce()
  const { code, stderr } = await running.stop()
  expect(stderr).not.toMatch(STACK)
  expect(code).toBe(0)
})

test.each(['file', 'folder'])('a read-only memory %s is left alone, and works again once writable', async (what) => {
  const { graphiti, home, addTurns, runUnder, expectAllStoredOnce } = await stressRig()
  await runCli(home, ['sync', '--all'])
  const [path, mode] = what === 'file' ? [home.memoryFile, 0o600] : [dirname(home.memoryFile), 0o700]
  const before = { content: readFileSync(home.memoryFile), sent: graphiti.received.length }
  addTurns(2)

  chmodSync(path, mode & 0o500)
  expectOneLine(await runUnder(AS_A_USER, ['sync', '--all']), /memory file.*read-only/)
  expect({ content: readFileSync(home.memoryFile), sent: graphiti.received.length }).toEqual(before)

  chmodSync(path, mode)
  expect(await runUnder(AS_A_USER, ['sync', '--all'])).toMatchObject({ code: 0 })
  await expectAllStoredOnce()
})
