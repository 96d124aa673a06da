import { expect, test } from 'vitest'
import { testStore, tick } from '../support/store.ts'
import { folder, git, repository, testCapture } from './harness.ts'

const directory = '/code/secret'

async function start() {
  const capture = testCapture()
  const store = testStore(capture.home)
  const session = store.session({ directory, title: 'Quokka plans' })
  session.turn('Quokka one.')
  const child = store.session({ directory: '/elsewhere', project: 'global', parent: session.id })
  child.turn('Quokka child.')
  store.session({ directory: '/code/other' }).turn('Other.')
  await capture.sync()
  return { capture, store, session, child }
}

test('excluding purges a project with its worktrees and subagents from the index, the queue and the file', async () => {
  const { capture, store, session } = await start()
  const project = store.db.value('SELECT project_id FROM session WHERE id = ?', session.id)
  store.session({ directory: '/trees/fix', project }).turn('Quokka in a worktree.')
  await capture.sync()
  await capture.choose(directory, { excluded: true })
  await capture.sync()
  session.turn('Quokka two.')
  store.session({ directory: '/tmp/x', project: 'global', parent: session.id }).turn('Quokka late child.')
  await capture.sync()
  expect([capture.queued(), capture.cost()]).toEqual([['Other.'], 0.01])
  expect(capture.column('SELECT count(*) FROM session')).toEqual([1])
  expect(capture.bytesOnDisk()).not.toMatch(/quokka/i)
})

test('lifting an exclusion reads the project again', async () => {
  const { capture, session, child } = await start()
  await capture.choose(directory, { excluded: true })
  await capture.sync()
  await capture.choose(directory, { excluded: undefined })
  await capture.sync()
  expect([capture.prompts(session), capture.prompts(child)]).toEqual([['Quokka one.'], ['Quokka child.']])
})

test('a forgotten session and its subagents do not come back, by growing or in a rebuilt memory', async () => {
  const { capture, store, session, child } = await start()
  store.session({ directory, parent: child.id }).turn('Quokka grandchild.')
  await capture.forget(session)
  await capture.sync()
  session.turn('Quokka two.')
  await capture.sync()
  const rebuilt = testCapture({ STATE_FILE: `${capture.home.path}/new.db` }, capture.home)
  await rebuilt.sync()
  for (const each of [capture, rebuilt]) {
    expect(each.queued()).toEqual(['Other.'])
    expect(each.bytesOnDisk()).not.toMatch(/quokka/i)
  }
})

test('a fork keeps the turns of a forgotten source, and their cost', async () => {
  const { capture, session } = await start()
  const fork = session.fork()
  await capture.sync()
  await capture.forget(session)
  await capture.sync()
  expect([capture.row(session), capture.prompts(fork), capture.cost()]).toEqual([undefined, ['Quokka one.'], 0.02])
})

test('forgetting a project takes all up to that time, also from forks made later, and no more', async () => {
  const { capture, session } = await start()
  const forgottenAt = tick()
  session.turn('Kept.')
  await capture.sync()
  await capture.choose(directory, { forgottenAt })
  await capture.sync()
  const fork = session.fork()
  await capture.sync()
  expect([capture.prompts(session), capture.prompts(fork)]).toEqual([['Kept.'], ['Kept.']])
  expect([capture.queued(), capture.cost()]).toEqual([['Other.', 'Kept.'], 0.02])
})

test('an exclusion during a first sync leaves nothing of the project', async () => {
  const { capture, store } = await start()
  for (let index = 0; index < 190; index++) store.session({ directory }).turn(`Quokka ${index}`)
  const syncing = capture.sync()
  await capture.choose(directory, { excluded: true })
  await syncing
  expect(capture.queued()).toEqual(['Other.'])
})

test('a project that is not connected is indexed and not queued', async () => {
  const capture = testCapture({ all: false })
  const session = testStore(capture.home).session()
  session.turn('Local.')
  await capture.sync()
  expect([capture.prompts(session), capture.queued()]).toEqual([['Local.'], []])
})

test('an exclusion covers the repositories and folders beneath it, but for those that are connected', async () => {
  const { capture, store } = await start()
  store.session({ directory: `${directory}/vendor/submodule` }).turn('Quokka in a submodule.')
  const open = store.session({ directory: `${directory}/open` })
  open.turn('Open.')
  store.session({ directory: `${directory}-sauce` }).turn('Beside.')
  await capture.sync()
  await capture.choose(open.directory, { connectedAt: 1 })
  await capture.choose(directory, { excluded: true })
  store.session({ directory: `${directory}/later`, project: 'global' }).turn('Quokka later.')
  await capture.sync()
  expect(capture.queued()).toEqual(['Other.', 'Open.', 'Beside.'])
  expect(capture.bytesOnDisk()).not.toMatch(/quokka/i)
})

test('excluding the home folder leaves the projects in it alone', async () => {
  const { capture, store } = await start()
  store.session({ directory: capture.home.path, project: 'global' }).turn('Stray.')
  store.session({ directory: folder(capture.home, 'notes'), project: 'global' }).turn('Notes.')
  await capture.sync()
  await capture.choose(capture.home.path, { excluded: true })
  await capture.sync()
  expect(capture.queued()).toEqual(['Quokka one.', 'Other.', 'Notes.'])
})

test("another project's subagent is withheld while it ran in an excluded folder", async () => {
  const { capture, store } = await start()
  const parent = store.session({ directory: '/code/other' })
  const stray = () => store.session({ directory: `${directory}/src`, parent: parent.id })
  const before = stray()
  before.turn('Before.')
  await capture.sync()
  await capture.choose(directory, { excluded: true })
  await capture.sync()
  const after = stray()
  after.turn('After.')
  await capture.sync()
  expect([capture.row(before), capture.row(after)]).toEqual([undefined, undefined])
  await capture.choose(directory, { excluded: undefined })
  await capture.sync()
  expect([capture.prompts(before), capture.prompts(after)]).toEqual([['Before.'], ['After.']])
})

test('an exclusion outlasts a change of remote and a lost memory', async () => {
  const capture = testCapture()
  const store = testStore(capture.home)
  const app = repository(capture.home, 'app', 'https://example.com/old')
  const session = store.session({ directory: app })
  await capture.sync()
  await capture.choose(app, { excluded: true })
  session.delete()
  git(app, 'remote', 'set-url', 'origin', 'https://example.com/new')
  store.session({ directory: app }).turn('Quokka.')
  const rebuilt = testCapture({ STATE_FILE: `${capture.home.path}/new.db` }, capture.home)
  await rebuilt.sync()
  expect(rebuilt.bytesOnDisk()).not.toMatch(/quokka/i)
})
