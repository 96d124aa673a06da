import { renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { startRunProjects } from '../../main/engine/run-projects.ts'
import { admitProject, listProjects, projectsBeneath } from '../../main/memory/projects.ts'
import { spelling } from '../../main/opencode/folders.ts'
import { currentId, repositoryAt } from '../../main/opencode/repository.ts'
import { groupId } from '../../shared/settings.ts'
import { testStore } from '../support/store.ts'
import { folder, git, repository, testCapture } from './harness.ts'

function start() {
  const capture = testCapture({ all: false })
  const store = testStore(capture.home)
  async function work(directory, options = {}) {
    const session = store.session({ directory, ...options })
    session.turn(`In ${directory}`)
    await capture.sync()
    return session
  }
  return {
    capture,
    store,
    home: capture.home,
    work,
    group: async (directory, options = {}) => capture.project(await work(directory, options)).defaultGroup,
    connect: (directory) => capture.choose(directory, { connectedAt: 1 }),
    isConnected: (session, side = capture) => side.context.connection(side.project(session)).connected,
    /** What OpenCode does at its next start in a repository whose id has changed. */
    rewriteId: (session) => {
      const { id } = store.session({ directory: session.directory })
      session.set('project_id', store.db.value('SELECT project_id FROM session WHERE id = ?', id))
    },
  }
}

const PLAIN = { project: 'global' }

test('our id for a repository is the one that OpenCode recorded, however the remote is written', () => {
  const { home } = start()
  const remotes = [
    'https://git.example.com/acme/shop-api.git',
    'git@GIT.example.com:acme/shop-api',
    'ssh://git@git.example.com:22/acme/shop-api/',
  ]
  for (const [index, remote] of remotes.entries()) {
    const directory = repository(home, `clone${index}`, remote)
    expect(currentId(repositoryAt(directory))).toBe('6f704f12513072a356bbec37e131415b2ffa14dd')
  }
})

test('worktrees, subfolders and symlinks are one project; folders that only share a name are two', async () => {
  const { home, capture, group } = start()
  const main = repository(home, 'app/main')
  const [fix, link] = [join(home.path, 'app/fix'), join(home.path, 'link')]
  git(main, 'worktree', 'add', fix)
  symlinkSync(main, link)
  const first = await group(fix)
  expect(capture.locate(folder(home, 'app/main/never/used'))).toMatchObject({ defaultGroup: first, directory: main })
  for (const directory of [main, folder(home, 'app/main/src'), link]) expect(await group(directory)).toBe(first)
  expect(await group(repository(home, 'a/api'))).not.toBe(await group(repository(home, 'b/api')))
  expect(projectsBeneath(capture.memory, home.path).map((project) => project.name)).toEqual(['main', 'api', 'api'])
})

test('folders outside git are projects of their own, and a parent takes in nothing beneath it', async () => {
  const { home, capture, group } = start()
  const groups = [await group(home.path, PLAIN), await group(folder(home, 'a'), PLAIN), await group('/gone/a', PLAIN)]
  expect(new Set(groups).size).toBe(3)
  expect(capture.locate(folder(home, 'unused'))).toBeUndefined()
  expect(capture.locate('/gone/a/').defaultGroup).toBe(groups[2])
})

test('Windows and WSL spellings of a folder are one project', async () => {
  const { capture, group } = start()
  for (const directory of ['D:/x', 'd:\\x', '/mnt/d/x', 'D:\\X\\', '\\\\?\\D:\\x']) await group(directory, PLAIN)
  for (const directory of ['/home/me/y', '\\\\wsl.localhost\\Ubuntu\\home\\me\\y']) await group(directory, PLAIN)
  expect(listProjects(capture.memory).map((project) => project.name)).toEqual(['x', 'y'])
})

test('every name gives a safe group of its own', async () => {
  const { group } = start()
  const groups = []
  for (const name of ['my-app', 'my.app', 'it', '项目', 'Café', '-'.repeat(200)])
    groups.push(await group(`/code/${name}`))
  expect(new Set(groups).size).toBe(6)
  expect(groups.map((each) => groupId.parse(each).replace(/_[0-9a-f]{6}$/, '')).join()).toBe(
    'my_app,my_app,it,project,cafe,project',
  )
})

test('clones of one remote agree on the group, on any machine and from any version', async () => {
  const [here, there] = [start(), start()]
  const remote = 'git@example.com:acme/Shop-API.git'
  const old = repository(there.home, 'checkout', remote)
  const group = await here.group(repository(here.home, 'mine', remote))
  expect(group).toMatch(/^shop_api_[0-9a-f]{6}$/)
  expect(await there.group(old, { project: git(old, 'rev-parse', 'HEAD') })).toBe(group)
  expect(await there.group(old)).toBe(group)
})

test('a renamed repository keeps its project, and is shown at its new place', async () => {
  const { home, capture, group } = start()
  const before = await group(repository(home, 'old'))
  const renamed = join(home.path, 'new')
  renameSync(join(home.path, 'old'), renamed)
  expect(capture.locate(renamed).defaultGroup).toBe(before)
  expect(await group(renamed)).toBe(before)
  expect(listProjects(capture.memory)).toMatchObject([{ name: 'new', directory: renamed }])
})

test('a plain folder that is renamed and repaired keeps its project and its connection', async () => {
  const { home, capture, work, connect, isConnected } = start()
  const session = await work(folder(home, 'old'), PLAIN)
  await connect(session.directory)
  renameSync(session.directory, join(home.path, 'new'))
  session.set('directory', join(home.path, 'new'))
  await capture.sync()
  expect([listProjects(capture.memory).length, isConnected(session)]).toEqual([1, true])
})

test('a connected folder stays connected through git init and a remote', async () => {
  const { home, capture, work, connect, isConnected, rewriteId } = start()
  const session = await work(folder(home, 'app'), PLAIN)
  await connect(session.directory)
  for (const change of [
    () => repository(home, 'app'),
    () => git(session.directory, 'remote', 'add', 'origin', 'a.org:b/c'),
  ]) {
    change()
    rewriteId(session)
    expect(isConnected(await work(session.directory))).toBe(true)
  }
  expect(listProjects(capture.memory)).toHaveLength(1)
  expect(capture.queued()).toHaveLength(2)
})

test('a folder that is connected before it has sessions or commits gets its turns', async () => {
  const { home, capture, work, connect, isConnected } = start()
  admitProject(capture.memory, folder(home, 'app'))
  await connect(join(home.path, 'app'))
  expect(isConnected(await work(repository(home, 'app')))).toBe(true)
  expect(admitProject(capture.memory, join(home.path, 'app/typo'))).toBeUndefined()
})

test('a choice is found again by a rebuilt memory, after a remote has changed the id', async () => {
  const { home, work, connect, isConnected, rewriteId } = start()
  const session = await work(repository(home, 'app'))
  await connect(session.directory)
  git(session.directory, 'remote', 'add', 'origin', 'https://example.com/a/b')
  rewriteId(session)
  const rebuilt = testCapture({ all: false, STATE_FILE: join(home.path, 'new.db') }, home)
  await rebuilt.sync()
  expect(isConnected(session, rebuilt)).toBe(true)
})

test('a folder that another repository takes over is another project', async () => {
  const { home, capture, work, connect, isConnected } = start()
  const first = await work(repository(home, 'app'))
  await connect(first.directory)
  rmSync(join(first.directory, '.git'), { recursive: true })
  repository(home, 'app')
  expect(capture.locate(first.directory)).toBeUndefined()
  const second = await work(first.directory)
  expect([isConnected(first), isConnected(second)]).toEqual([true, false])
  expect(capture.locate(first.directory)).toEqual(capture.project(second))
})

/** The first is connected, and has its own remote by the time the second is cloned. */
async function twoFromOneTemplate() {
  const world = start()
  const { home, work, connect, rewriteId } = world
  const template = 'https://example.com/starter'
  const first = await work(repository(home, 'one', template))
  await connect(first.directory)
  git(first.directory, 'remote', 'set-url', 'origin', 'https://example.com/one')
  rewriteId(first)
  const second = await work(repository(home, 'two', template))
  return { ...world, first, second }
}

test('two applications made from one template are two projects', async () => {
  const { first, second, isConnected, capture } = await twoFromOneTemplate()
  expect([isConnected(first), isConnected(second)]).toEqual([true, false])
  expect(capture.project(first).defaultGroup).not.toBe(capture.project(second).defaultGroup)
})

test('two checkouts with no remote that share only their first commit are two projects', async () => {
  const { home, capture, work, group } = start()
  const first = await work(repository(home, 'one'))
  git(home.path, 'clone', 'one', 'two')
  expect(await group(join(home.path, 'two'))).not.toBe(capture.project(first).defaultGroup)
  expect(await group(folder(home, 'one/src'))).toBe(capture.project(first).defaultGroup)
})

test('an excluded repository that gains the remote of a connected one stays excluded', async () => {
  const { home, capture, work, connect, rewriteId } = start()
  await connect((await work(repository(home, 'open', 'https://example.com/a'))).directory)
  const hidden = await work(repository(home, 'hidden'))
  await capture.choose(hidden.directory, { excluded: true })
  git(hidden.directory, 'remote', 'add', 'origin', 'https://example.com/a')
  rewriteId(hidden)
  expect([capture.row(await work(hidden.directory)), capture.row(hidden)]).toEqual([undefined, undefined])
})

test('a session that is moved to another project takes its turns along, and its fork keeps its own', async () => {
  const { capture, store, work } = start()
  const [session, other] = [await work('/code/a'), await work('/code/b')]
  const fork = session.fork()
  session.turn('Its own.')
  await capture.sync()
  session.set('project_id', store.db.value('SELECT project_id FROM session WHERE id = ?', other.id))
  session.set('directory', other.directory)
  await capture.sync()
  expect(capture.project(session).name).toBe('b')
  expect([capture.prompts(session), capture.prompts(fork)]).toEqual([['In /code/a', 'Its own.'], ['In /code/a']])
  expect(capture.column('SELECT name FROM turn JOIN project ON project.id = project_id ORDER BY 1').join('')).toBe(
    'abbb',
  )
})

test('spelling a folder twice changes nothing', async () => {
  const pieces = fc.constantFrom('/', '\\', 'D:', 'mnt', 'd', 'X', 'é', ' ')
  const paths = fc.tuple(fc.constantFrom('/', 'C:\\', 'c:/', '\\\\host\\'), fc.array(pieces))
  await fc.assert(
    fc.property(paths, ([top, rest]) => {
      const once = spelling(top + rest.join(''))
      expect(spelling(once)).toBe(once)
    }),
    { seed: 1 },
  )
})

test('a folder that is connected before it has sessions takes them though the disk cannot confirm their id', async () => {
  const { home, capture, work, connect, isConnected } = start()
  const [plain, checkout, reused] = [folder(home, 'plain'), repository(home, 'checkout'), repository(home, 'reused')]
  for (const directory of [plain, checkout, reused]) await connect(admitProject(capture.memory, directory).directory)
  const sessions = [
    await work(plain, { project: 'a'.repeat(40) }),
    await work(checkout, { project: 'imported', time: 1000 }),
    await work(plain, { project: 'b'.repeat(40) }),
    await work(reused, { project: 'c'.repeat(40), time: 1000 }),
  ]
  expect(sessions.map((session) => isConnected(session))).toEqual([true, true, false, false])
})

test('a folder names its history after a fresh clone from a remote that has moved, and new sessions join it', async () => {
  const { home, capture, work, connect, isConnected } = start()
  const directory = repository(home, 'app', 'https://example.com/new-owner/app')
  const old = await work(directory, { project: 'a'.repeat(40), time: 1000 })
  expect(capture.locate(folder(home, 'app/src'))).toEqual(capture.project(old))
  await connect(admitProject(capture.memory, directory).directory)
  expect([isConnected(old), isConnected(await work(directory))]).toEqual([true, true])
  expect(listProjects(capture.memory)).toHaveLength(1)
})

test('folders that the store puts outside git are separate projects, whatever id it gives them', async () => {
  const { group } = start()
  const outside = { project: 'imported', worktree: '/' }
  expect(await group('/gone/a', outside)).not.toBe(await group('/gone/b', outside))
})

test('after the memory is lost, a connection stays with its application and does not pass to its template', async () => {
  const { first, second, isConnected, capture, home } = await twoFromOneTemplate()
  await startRunProjects(capture.context).stop()
  const rebuilt = testCapture({ all: false, STATE_FILE: join(home.path, 'new.db') }, home)
  await rebuilt.sync()
  expect([isConnected(first, rebuilt), isConnected(second, rebuilt)]).toEqual([true, false])
})

test('a second checkout of the same beginnings stays connected when it gets a remote', async () => {
  const { home, work, connect, isConnected, rewriteId } = start()
  const first = await work(repository(home, 'one'))
  git(home.path, 'clone', 'one', 'two')
  const second = await work(join(home.path, 'two'))
  await connect(second.directory)
  git(second.directory, 'remote', 'set-url', 'origin', 'https://example.com/two')
  rewriteId(second)
  await work(second.directory)
  expect([isConnected(first), isConnected(second)]).toEqual([false, true])
})
