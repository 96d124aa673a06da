import { expect, onTestFinished, test } from 'vitest'
import { takeLock } from '../../main/engine/lock.ts'
import { mcpClient } from '../recall/agent.ts'
import { cliJson, runCli, startCli } from '../support/cli.ts'
import { testContext } from '../support/context.ts'
import { SHOP } from '../support/world.ts'
import { STACK, stressRig } from './rig.ts'

test(
  'watch, four commands and five recall servers share a first sync, and all of them answer',
  { timeout: 240_000 },
  async () => {
    const { home, addTurns, expectAllStoredOnce } = await stressRig({ sessions: 220 })
    const watch = startCli(home, ['watch', '--all'])
    const commands = [['status'], ['search', 'cents', '--all'], ['usage'], ['sync', '--local']]
    const results = Promise.all(commands.map((words) => runCli(home, words)))
    const answers = Promise.all(
      Array.from({ length: 5 }, async () => {
        const { ask } = await mcpClient(home, home.path, ['--directory', SHOP])
        addTurns(2)
        const first = await ask('search_memory', { query: 'mark0x' })
        expect(first, first.text).toMatchObject({ isError: false })
        await expect
          .poll(async () => (await ask('search_memory', { query: 'mark0x' })).text)
          .toContain('The cart keeps')
      }),
    )

    await answers
    expect(await results).toMatchObject(commands.map(() => ({ code: 0, stderr: '' })))
    await expectAllStoredOnce()
    const { code, stderr } = await watch.stop()
    expect(code).toBe(0)
    expect(stderr).not.toMatch(STACK)
    expect(stderr).not.toMatch(/locked/)
  },
)

test('a command does not answer from half of the history while an engine is behind', async () => {
  const { home } = await stressRig({ sessions: 20 })
  onTestFinished(takeLock(testContext(home).context.lockFile, 0))
  expect((await cliJson(home, ['status'])).totals.turns).toBe(0)
  expect((await cliJson(home, ['usage'])).totals.sessions).toBe(20)
})

test('of several syncs that start at once, each succeeds, and nothing is sent twice', async () => {
  const { home, expectAllStoredOnce } = await stressRig({ sessions: 20 })
  const results = await Promise.all([1, 2, 3, 4].map(() => runCli(home, ['sync', '--all'])))
  for (const { code, stderr } of results) expect(code, stderr).toBe(0)
  await expectAllStoredOnce()
})
