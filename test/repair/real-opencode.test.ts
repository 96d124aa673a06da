import { mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { cliJson } from '../support/cli.ts'
import { testHome } from '../support/home.ts'
import { LINES, makeProject, realOpenCode } from '../support/opencode.ts'
import { everyRow } from './rows.ts'

const askForFolder = ({ results, tools }) =>
  results.length
    ? 'There.'
    : { tool: tools.includes('bash') ? 'bash' : 'shell', input: { command: 'pwd', description: 'Where' } }

test.each(LINES)('OpenCode %s resumes in a renamed repository and plain folder', { timeout: 240_000 }, async (line) => {
  const home = testHome()
  const openCode = await realOpenCode(home, line)
  const [shop, notes] = [makeProject(home, 'shop'), makeProject(home, 'notes', { git: false })]
  const [store, journal] = [join(home.path, 'code/store'), join(home.path, 'code/journal')]
  mkdirSync(join(shop, 'src'))
  const inRepository = await openCode.run(join(shop, 'src'), 'Use cents')
  const inFolder = await openCode.run(notes, 'Use tags')
  const groups = async () => (await cliJson(home, ['status'])).projects.map(({ group, sessions }) => [group, sessions])
  const groupsBefore = await groups()
  renameSync(shop, store)
  renameSync(notes, journal)
  const rowsBefore = everyRow(join(home.opencodeData, 'opencode.db'))

  expect(await cliJson(home, ['repair', '--check'])).toEqual([
    { directory: shop, sessions: 1, movedTo: store, guesses: [], away: false },
    { directory: notes, sessions: 1, movedTo: null, guesses: [], away: false },
  ])
  async function repair() {
    await cliJson(home, ['repair', '--relink', '--yes'])
    await cliJson(home, ['repair', '--old', notes, '--new', journal, '--yes'])
    expect(await cliJson(home, ['repair', '--check'])).toEqual([])
  }

  await repair()
  await cliJson(home, ['repair', '--undo', '--yes'])
  await cliJson(home, ['repair', '--undo', '--yes'])
  expect(everyRow(join(home.opencodeData, 'opencode.db'))).toEqual(rowsBefore)

  await repair()
  expect(await groups()).toEqual(groupsBefore)
  openCode.model.script = askForFolder
  for (const [{ session }, directory, prompt] of [
    [inRepository, join(store, 'src'), 'Use cents'],
    [inFolder, journal, 'Use tags'],
  ]) {
    await openCode.run(directory, 'Where', { session })
    const { results, messages } = openCode.model.asked.at(-1)
    expect(results[0].trim()).toBe(directory)
    expect(JSON.stringify(messages)).toContain(prompt)
    expect((await openCode.exec(['session', 'list'], directory)).stdout).toContain(session)
  }
  expect(await groups()).toEqual(groupsBefore)
})
