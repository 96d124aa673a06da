import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { parseTime } from '../../main/cli/arguments.ts'
import { folder } from '../capture/harness.ts'
import { cliJson, runCli } from '../support/cli.ts'
import { testHistory } from './history.ts'

test('dates and ages are taken as people write them, unless they are ambiguous', () => {
  const day = new Date(2027, 0, 5).getTime()
  expect(['2027-1-5', '2027/01/05', '2027.1.5 00:00', String(day)].map(parseTime)).toEqual([day, day, day, day])
  expect(parseTime('3 Days ago')).toBeCloseTo(Date.now() - 3 * 86_400_000, -5)
  for (const typed of ['01/05/2027', '2027/2/30', '2 months', '2027']) expect(() => parseTime(typed)).toThrow('Use a')
})

test('--all, a store by its name, a choice in capitals and a pasted file URL all work', async () => {
  const { home, store } = testHistory()
  const session = store.session({ directory: folder(home, 'my shop'), project: 'global' })
  session.turn('Hello.')
  const project = pathToFileURL(session.directory).href
  expect(await cliJson(home, ['latest', '--all'])).toMatchObject({ id: session.id })
  expect(await cliJson(home, ['messages', session.id, '--all', '--role', 'User', '--db', 'opencode.db'])).toHaveLength(
    1,
  )
  expect(
    (await cliJson(home, ['usage', '--by', 'Model', '--project', project, '--db', 'opencode.db'])).rows,
  ).toHaveLength(1)
})

test('exclude names the projects beneath the folder, and resume --all lifts every pause', async () => {
  const { home, store } = testHistory()
  for (const directory of ['/code/a', '/code/a/lib', '/code/b']) store.session({ directory }).turn('Hello.')
  expect((await runCli(home, ['exclude', '/code/a'])).stderr).toBe('Beneath it, /code/a/lib is excluded too.\n')
  expect((await runCli(home, ['remove', '/code/a/lib'])).stdout).toContain('is in an excluded folder')
  await runCli(home, ['pause', '/code/b'])
  await runCli(home, ['resume', '--all'])
  const { projects } = await cliJson(home, ['status', '--all'])
  expect(projects.map(({ paused }) => paused)).toEqual([false, false, false])
})
