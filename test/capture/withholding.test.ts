import { expect, test } from 'vitest'
import { testStore, tick } from '../support/store.ts'
import { testCapture } from './harness.ts'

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
