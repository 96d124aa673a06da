import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { commandLine } from '../../main/history/resume.ts'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { cliJson, runCli } from '../support/cli.ts'
import { testHome } from '../support/home.ts'
import { makeStore, recordedSessions, recordedStore } from '../support/store.ts'
import { testHistory } from './history.ts'

function folder(home, name) {
  const path = join(home.path, name)
  mkdirSync(path, { recursive: true })
  return path
}

/** An `opencode` that prints its folder and its arguments. Returns the variables that put it first on the PATH. */
function reportingOpenCode(home) {
  const bin = folder(home, 'bin')
  const script = '[ "$1" = --version ] && echo "$VERSION" && exit\nprintf "%s\\0" "$(pwd)" "$@"\nexit ${FAIL:-0}'
  writeFileSync(join(bin, 'opencode'), `#!/bin/sh\n${script}`, { mode: 0o755 })
  return { PATH: bin + delimiter + process.env.PATH }
}

test('search covers the current project, or everything outside one', async () => {
  const { home, store } = testHistory()
  const [shop, blog] = ['shop', 'blog'].map((name) => folder(home, name))
  for (const directory of [shop, blog]) store.session({ directory, project: 'global' }).turn('Add a quokka')
  const found = async (cwd, ...flags) =>
    (await cliJson(home, ['search', 'quokka', 'add', ...flags], { cwd })).map((hit) => hit.directory).sort()
  expect(await found(shop)).toEqual([shop])
  expect(await found(shop, '--all')).toEqual([blog, shop])
  expect(await found(home.path)).toEqual([blog, shop])
  expect(await cliJson(home, ['search', '--quokka'])).toHaveLength(2)
  const miss = await runCli(home, ['search', 'wombat'], { cwd: shop })
  expect(miss).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('--all') })
})

test('stored escape codes do nothing, and formulas stay text in CSV', async () => {
  const { home, store } = testHistory()
  const session = store.session({ title: '=HYPERLINK("x") \x1b]0;owned\x07\x1b[2J' })
  session.turn('quokka \x1b[31mred\x9b2J', '@SUM(1)', { tools: [{ output: '\x1b]52;c;eA==\x07' }] })
  const commands = [['search', 'quokka'], ['sessions'], ['usage', '--by', 'session']]
  for (const name of ['messages', 'parts', 'inspect', 'export']) commands.push([name, session.id])
  for (const command of commands) {
    const { code, stdout } = await runCli(home, command)
    expect([command, code, stdout.match(/[^\P{Cc}\n]|^$/u)]).toEqual([command, 0, null])
  }
  expect((await runCli(home, ['usage', '--by', 'session', '--csv'])).stdout).toMatch(
    /^key,label,cost,estimate,unpriced,input,output,.*\nses_\w+,"'=HYPERLINK\(""x""\) ",0.01,,scripted\/coder-1,100,10,/,
  )
  expect((await runCli(home, ['messages', session.id, '--csv'])).stdout).toContain(",'@SUM(1)")
})

test('export gives Markdown or JSON', async () => {
  const { home, store } = testHistory()
  const session = store.session({ title: 'Prices' })
  session.turn('Cents?', 'Yes, **cents**.', { time: 1000, tools: [{ input: { command: 'echo `date`' }, exit: 1 }] })
  expect((await runCli(home, ['export', session.id])).stdout).toBe(
    `# Prices\n\n- Session: \`${session.id}\`\n- Directory: \`${session.directory}\`\n\n` +
      '## User (1970-01-01T00:00:01.000Z)\n\nCents?\n\n## Assistant (scripted/coder-1)\n\n' +
      '- `` bash echo `date` ``: `exit 1`\n\nYes, **cents**.\n',
  )
  expect(await cliJson(home, ['export', '--session', session.id])).toMatchObject({ turns: [{ outcome: 'answered' }] })
})

test('--db looks into a backup without adding it to the history', async () => {
  const { home, call } = testHistory()
  const backup = makeStore(home, 'backup.db')
  backup.session({ title: 'Long ago' }).turn('Hello')
  backup.close()
  renameSync(backup.path, join(home.path, 'backup.db'))
  const env = { TMPDIR: folder(home, 'tmp'), NODE_DISABLE_COMPILE_CACHE: '1' }
  expect(await cliJson(home, ['sessions', '--db', '~/backup.db'], { env })).toMatchObject([{ title: 'Long ago' }])
  expect([await call('sessions', {}), readdirSync(env.TMPDIR)]).toEqual([[], []])
  writeFileSync(join(home.path, 'notes.db'), 'This is no database, and never was. '.repeat(9))
  for (const name of ['missing.db', 'notes.db']) {
    expect(await runCli(home, ['sessions', '--db', name])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(name),
    })
  }
})

test.for([
  [['search', ' '], 'what to search'],
  [['sessions', '--limit', '0'], 'limit'],
  [['repair', '-y', '--migrate', '--count', '0'], '1 or more'],
  [['usage', '--by', 'moon'], 'day, hour'],
  [['usage', '--since', '1d', '--before', '2d'], 'earlier'],
  [['search', 'quokka', '--jsno'], 'no option --jsno'],
  [['inspect'], 'Name a session'],
])('%j is a wrong call', async ([args, cause]) => {
  expect(await runCli(testHome(), args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) })
})

test('load starts OpenCode in the folder, whatever it is named', async () => {
  const { home, store } = testHistory()
  const directory = folder(home, `it's $(touch x) "a" b!`)
  const { id } = store.session({ directory })
  const env = reportingOpenCode(home)
  const run = await runCli(home, ['load', id, '--fork'], { env: { ...env, FAIL: '3' } })
  expect(run).toMatchObject({ code: 3, stdout: [directory, '-s', id, '--fork', ''].join('\0') })
  const { stdout: command } = await runCli(home, ['load', id, '--dry-run'])
  expect(execFileSync('sh', ['-c', command], { env, cwd: home.path }).toString()).toBe(
    [directory, '-s', id, ''].join('\0'),
  )
  rmSync(directory, { recursive: true })
  expect(await runCli(home, ['load', id], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('repair'),
  })
})

test('load fits the installed line of OpenCode, and refuses a session that it cannot see', async () => {
  const home = testHome()
  const db = new Sqlite(recordedStore(home, '1.19.5-then-2.2.5'))
  for (const table of ['session', 'session_v2']) db.run(`UPDATE ${table} SET directory = ?`, home.path)
  const onlyV1 = db.value<string>("SELECT id FROM session WHERE title = 'Staging data'")
  const [both, onlyV2] = ['plain', 'tools'].map((name) => recordedSessions()[name].id)
  db.run('DELETE FROM session WHERE id = ?', onlyV2)
  db.close()
  recordedStore(home, '1.1.65')
  recordedStore(home, '2.2.5', 'opencode-dev.db')
  const [legacy, dev] = (['1.1.65', '2.2.5'] as const).map((version) => recordedSessions(version).plain.id)

  const env = reportingOpenCode(home)
  async function load(VERSION, ...args) {
    const { stdout, stderr } = await runCli(home, ['load', ...args], { env: { ...env, VERSION } })
    return stderr || stdout.split('\0').slice(1, -1).join(' ')
  }
  const [v1, v2] = ['1.19.5', 'opencode v2.2.5']
  expect(await load(v1, both, '--fork')).toBe(`-s ${both} --fork`)
  expect(await load(v2, both, '--fork')).toBe(`mini -s ${both} --fork`)
  expect(await load(v2, onlyV1)).toContain('a session of OpenCode 1.x')
  expect(await load(v1, onlyV2)).toContain('a session of OpenCode 2.x')
  expect(await load(v2, legacy)).toContain('a session of OpenCode 1.1')
  expect(await load('0.0.0-dev', onlyV1)).toBe(`-s ${onlyV1}`)
  expect((await cliJson(home, ['load', dev, '--dry-run'])).arguments).toEqual(['-s', dev, '--standalone'])
  const latest = await runCli(home, ['latest', '--project', 'ledger'])
  expect(latest).toMatchObject({ code: 1, stderr: expect.stringContaining('--channel') })
})

test('the resume command keeps any text as text', async () => {
  const home = testHome()
  const env = reportingOpenCode(home)
  const text = fc.string({ unit: fc.constantFrom(...`ab '"$\`\\!*?;&|<>(){}[]#~=\n\té`.split('')), minLength: 1 })
  await fc.assert(
    fc.property(text, text, (name, id) => {
      const directory = folder(home, `a${name}z`)
      const command = commandLine({ directory, arguments: ['-s', id], variables: { OPENCODE_DB: name } }, 'linux')
      expect(execFileSync('sh', ['-c', command], { env, cwd: home.path }).toString()).toBe(
        [directory, '-s', id, ''].join('\0'),
      )
    }),
    { seed: 5, numRuns: 80 },
  )
  expect(commandLine({ directory: "C:\\it's $x’", arguments: ['-s', 'ses_1;b'], variables: {} }, 'win32')).toBe(
    "Set-Location -ErrorAction Stop -LiteralPath 'C:\\it''s $x’’'; opencode -s 'ses_1;b'",
  )
})
