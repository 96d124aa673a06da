import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { listProblems } from '../../main/memory/problems.ts'
import { startFolderCheck } from '../../main/repair/folder-check.ts'
import { testContext } from '../support/context.ts'
import { testHome } from '../support/home.ts'
import { makeProject } from '../support/opencode.ts'
import { recordedStore, testStore } from '../support/store.ts'
import { everyRow } from './rows.ts'

function setUp() {
  const home = testHome()
  const store = testStore(home)
  const { context, call } = testContext(home)
  const at = (name) => join(home.path, 'code', name)
  function session(directory, options = {}) {
    const made = store.session({ directory, ...options })
    made.turn(`Work of ${made.id}`)
    return made
  }
  return {
    home,
    store,
    context,
    call,
    at,
    session,
    plainSession: (directory, options = {}) => session(directory, { project: 'global', ...options }),
    where: ({ id }) => store.db.get('SELECT directory, path, project_id AS project FROM session WHERE id = ?', id),
    projects: async () => (await call('status', {})).projects,
  }
}

test('a repository is found under another name and parent, though project.worktree is stale', async () => {
  const { home, call, session, where } = setUp()
  const shop = makeProject(home, 'shop', { remote: 'https://example.invalid/acme/shop.git' })
  makeProject(home, 'unrelated/shop')
  mkdirSync(join(shop, 'src'))
  const [top, sub] = [session(shop), session(join(shop, 'src'))]
  const { project } = where(top)
  const moved = join(home.path, 'work/acme/storefront')
  mkdirSync(join(moved, '..'), { recursive: true })
  renameSync(shop, moved)

  expect(await call('checkFolders', {})).toMatchObject([{ directory: shop, sessions: 2, movedTo: moved }])
  expect(await call('relink', { dryRun: true })).toMatchObject({ applied: false, moves: { length: 2 } })
  expect(where(top).directory).toBe(shop)
  await call('relink', {})
  expect([where(top), where(sub)]).toEqual([
    { directory: moved, path: '', project },
    { directory: join(moved, 'src'), path: 'src', project },
  ])
})

test('a namesake, or one of two clones, is only ever suggested', async () => {
  const { home, call, at, session, plainSession } = setUp()
  session(makeProject(home, 'shop'))
  plainSession(makeProject(home, 'notes', { git: false }))
  for (const clone of ['one', 'two']) cpSync(at('shop'), at(clone), { recursive: true })
  for (const name of ['shop', 'notes']) rmSync(at(name), { recursive: true })
  makeProject(home, 'old/notes', { git: false })
  expect(await call('checkFolders', {})).toMatchObject([
    { movedTo: null, guesses: [at('one'), at('two')] },
    { movedTo: null, guesses: [at('old/notes')] },
  ])
  expect((await call('relink', {})).moves).toEqual([])
})

test('an unplugged drive or another machine is not taken for a move, even with a clone at hand', async () => {
  const { home, call, context, session, where } = setUp()
  const { project } = where(session(makeProject(home, 'shop')))
  mkdirSync(join(home.path, 'mnt/usb'), { recursive: true })
  const elsewhere: string[] = [
    '/Volumes/Absent/shop',
    'Q:/code/shop',
    '/home/nobody-here/shop',
    join(home.path, 'mnt/usb/shop'),
  ]
  for (const directory of elsewhere) session(directory, { project })
  expect(await call('checkFolders', {})).toEqual([])
  expect((await call('checkFolders', { away: true })).map((folder) => folder.directory).sort()).toEqual(
    elsewhere.sort(),
  )
  expect((await call('relink', {})).moves).toEqual([])
  expect(listProblems(context.memory)).toEqual([])
})

test('the engine raises a notice by itself, and the repair clears it', async () => {
  const { home, call, context, at, session } = setUp()
  session(makeProject(home, 'shop'))
  renameSync(at('shop'), at('store'))
  const check = startFolderCheck(context)
  onTestFinished(() => check.stop())
  await expect.poll(() => listProblems(context.memory)).toMatchObject([{ severity: 'notice', action: 'repair' }])
  await call('relink', {})
  expect(listProblems(context.memory)).toEqual([])
})

test('a folder is mapped with its subfolders, as typed, and not with those that only begin like it', async () => {
  const { home, call, at, plainSession, where } = setUp()
  const sessions = ['a_b', 'a_b/Über', 'a_b/deleted', 'a_b2', 'axb'].map((name) => plainSession(at(name)))
  mkdirSync(at('new/Über'), { recursive: true })
  symlinkSync(at(''), join(home.path, 'link'))
  await call('moveSessions', { old: '~/link/a_b/', new: ' ~/link/new ' })
  expect(sessions.map((each) => where(each).directory)).toEqual(['new', 'new/Über', 'new', 'a_b2', 'axb'].map(at))
  expect(where(sessions[0]).path).toBe(at('new').slice(1))
})

test('sessions from Windows are mapped whatever their slashes and letter case', async () => {
  const { call, at, plainSession, where } = setUp()
  const session = plainSession('D:\\Code\\Shop\\Src')
  mkdirSync(at('shop/Src'), { recursive: true })
  await call('moveSessions', { old: 'd:/code/shop', new: at('shop') })
  expect(where(session).directory).toBe(at('shop/Src'))
})

test('migrating moves the latest sessions with their children to the other project', async () => {
  const { home, call, session, where, projects } = setUp()
  const [shop, api] = [makeProject(home, 'shop'), makeProject(home, 'api')]
  const [oldest, parent] = [session(shop), session(shop)]
  const child = session(shop, { parent: parent.id })
  const moved = [parent, child, session(shop, { parent: child.id }), session(shop)]
  await call('moveSessions', { old: shop, new: api, count: 2 })
  const project = execFileSync('git', ['-C', api, 'rev-parse', 'HEAD'], { encoding: 'utf8' }).trim()
  expect(moved.map(where)).toEqual(moved.map(() => ({ directory: api, path: '', project })))
  expect(where(oldest).directory).toBe(shop)
  expect((await projects()).find(({ directory }) => directory === shop).turns).toBe(1)
})

test('a renamed plain folder keeps its group and connection, also if OpenCode was opened there first', async () => {
  const { home, call, at, plainSession, projects } = setUp()
  plainSession(makeProject(home, 'notes', { git: false }))
  const { project } = await call('add', { directory: at('notes') })
  renameSync(at('notes'), at('journal'))
  plainSession(at('journal'))
  expect(await projects()).toHaveLength(2)
  await call('moveSessions', { old: at('notes'), new: at('journal') })
  const kept = [{ directory: at('journal'), group: project.group, connection: 'connected', turns: 2 }]
  expect(await projects()).toMatchObject(kept)

  const rebuilt = testContext(home, { STATE_FILE: join(home.path, 'another.db') })
  expect((await rebuilt.call('status', {})).projects).toMatchObject(kept)
})

test('a folder that was named by mistake is not left connected after the undo', async () => {
  const { home, call, at, plainSession, projects } = setUp()
  plainSession(makeProject(home, 'notes', { git: false }))
  await call('add', { directory: at('notes') })
  await call('moveSessions', { old: at('notes'), new: makeProject(home, 'diary', { git: false }) })
  await call('undoRepair', {})
  plainSession(at('diary'))
  expect(await projects()).toMatchObject([
    { directory: at('diary'), connection: 'unconnected' },
    { directory: at('notes'), connection: 'connected' },
  ])
})

test('what was excluded or forgotten does not come back by moving', async () => {
  const { home, call, at, context, session, plainSession } = setUp()
  plainSession(makeProject(home, 'diary', { git: false }))
  session(makeProject(home, 'shop'))
  await call('status', {})
  await call('exclude', { directory: at('diary') })
  await call('forget', { directory: at('shop') })
  renameSync(at('diary'), at('journal'))
  await call('moveSessions', { old: at('diary'), new: at('journal') })
  await call('moveSessions', { old: at('shop'), new: makeProject(home, 'api'), count: 5 })
  expect(context.memory.value('SELECT count(*) FROM turn')).toBe(0)
})

test.each(['1.2.27', '1.17.19', '2.2.5', '1.19.5-then-2.2.5'])(
  'in a store of %s only the places change, the backup is whole and private, and undo restores every row',
  async (version) => {
    const home = testHome()
    const store = recordedStore(home, version)
    const { call } = testContext(home)
    const before = everyRow(store)
    const target = makeProject(home, 'elsewhere')
    const { backups } = await call('moveSessions', { old: '/home/dev', new: target, backup: true })

    const { session = [], session_v2: sessionV2 = [], project: _, ...rest } = everyRow(store)
    expect(new Set([...session, ...sessionV2].map((row) => row.directory))).toEqual(new Set([target]))
    expect(before).toMatchObject(rest)
    expect(everyRow(backups[0])).toEqual(before)
    expect(statSync(backups[0]).mode & 0o077).toBe(0)
    await call('undoRepair', {})
    expect(everyRow(store)).toEqual(before)
    expect((await call('undoRepair', {})).moves).toEqual([])
  },
)

test.each([
  'ALTER TABLE session ADD COLUMN location_id TEXT',
  'CREATE TABLE session_v3 (id TEXT)',
  'CREATE TRIGGER mirror AFTER UPDATE ON session BEGIN DELETE FROM part; END',
])('a schema that is not known is refused: %s', async (change) => {
  const { home, store, call, at, plainSession } = setUp()
  plainSession(at('gone'))
  store.db.exec(change)
  const before = everyRow(store.path)
  await expect(call('moveSessions', { old: at('gone'), new: home.path })).rejects.toThrow(/schema .* is unknown/)
  expect(everyRow(store.path)).toEqual(before)
})

test('undo leaves alone a session that has been moved again since', async () => {
  const { home, call, at, plainSession, where } = setUp()
  const [stays, wanders] = [plainSession(at('gone')), plainSession(at('gone'))]
  await call('moveSessions', { old: at('gone'), new: makeProject(home, 'new', { git: false }) })
  wanders.set('directory', at('third'))
  await call('undoRepair', {})
  expect([stays, wanders].map((each) => where(each).directory)).toEqual([at('gone'), at('third')])
})
