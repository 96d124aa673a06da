import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { cliJson, runCli, startCli } from '../support/cli.ts'
import { makeProject, realOpenCode } from '../support/opencode.ts'
import { callingMcp } from '../support/scripted-model.ts'
import { testStore } from '../support/store.ts'
import { builtinHome, SLOW } from './rig.ts'

const DECISION = 'OrderService keeps its prices in LedgerStore.'

const status = (rig) => cliJson(rig.home, ['status'])
const groupOf = async (rig) => rig.group((await status(rig)).projects[0].group)
async function expectSynced(rig, ...projects) {
  const { code, stderr } = await runCli(rig.home, ['sync', ...projects, '--timeout', '100'])
  expect(code, stderr).toBe(0)
}

test('a decision of one OpenCode session is a fact in the next, is not ingested again, and can be forgotten', async () => {
  const rig = await builtinHome()
  const { home, model } = rig
  await rig.context.updateSettings(() => ({ includeToolOutput: true }))
  const shop = makeProject(home, 'shop')
  const opencode = await realOpenCode(home)
  startCli(home, ['watch', shop])
  const decided = await opencode.run(shop, DECISION)
  await rig.running()
  await expectSynced(rig, shop)
  expect((await status(rig)).totals.confirmed).toBe(1)

  await cliJson(home, ['connect'])
  const recall = callingMcp('opencode-memory', 'search_memory', { query: 'Where are prices kept?' })
  opencode.model.script = async (asked) => (asked.results.length ? 'I remember.' : recall(asked))
  await opencode.run(shop, 'Recall, please')
  const [heard] = opencode.model.asked.at(-1).results
  expect(heard).toMatch(new RegExp(`Facts:\n- ${DECISION}.*\n +source: session ${decided.session}`))

  await expectSynced(rig, shop)
  const recalled = model.calls.filter(({ prompt }) => prompt.includes('I remember.'))
  expect(recalled).not.toEqual([])
  expect(recalled.map(({ prompt }) => prompt).join()).not.toContain('LedgerStore')
  const group = await groupOf(rig)
  expect(await group.search('prices')).toMatchObject([{ fact: DECISION, episodes: [{}] }])

  await cliJson(home, ['forget', decided.session, '--yes'])
  await expect.poll(group.names, SLOW).toHaveLength(1)
  expect(await group.search('prices')).toEqual([])
}, 240_000)

test('each turn is stored once through a failing LLM, a slow one, and kill -9 of the database and the engine', async () => {
  const rig = await builtinHome()
  const { home, model } = rig
  const shop = makeProject(home, 'shop')
  const store = testStore(home)
  const decisions = []
  function decide() {
    decisions.push(`OrderService calls PartNumber${decisions.length}.`)
    store.session({ directory: shop }).turn(decisions.at(-1))
  }
  const asked = () =>
    expect.poll(() => model.calls.some(({ prompt }) => prompt.includes(decisions.at(-1))), SLOW).toBe(true)
  const confirmed = () =>
    expect.poll(async () => (await status(rig)).totals.confirmed, { ...SLOW, interval: 500 }).toBe(decisions.length)

  model.fail({ status: 401 })
  decide()
  const watch = startCli(home, ['watch', shop])
  await expect.poll(rig.problems, SLOW).toMatchObject([{ message: expect.stringContaining('The LLM answered 401') }])
  model.recover()
  await cliJson(home, ['retry'])
  await confirmed()
  expect(rig.problems()).toEqual([])

  model.slow(600_000)
  decide()
  await asked()
  model.recover()
  await rig.crash(await rig.databasePid())
  await confirmed()

  model.slow(600_000)
  decide()
  await asked()
  const { token } = rig.address()
  await watch.stop('SIGKILL')
  model.slow(200)
  startCli(home, ['watch', shop])
  await rig.running(token)
  await confirmed()
  const group = await groupOf(rig)
  expect(await group.holding()).toEqual(decisions)
  expect(await group.names()).toHaveLength(decisions.length)
}, 240_000)

test('undo, reingest and forget take effect in the graph, also when the memory file is lost before the delete', async () => {
  const rig = await builtinHome()
  const { home, model } = rig
  const shop = makeProject(home, 'shop')
  const store = testStore(home)
  const facts = ['Kept', 'Undone', 'Forgotten', 'Unsettled'].map((word) => `OrderService calls Part${word}.`)
  const [kept, undone, forgotten, unsettled] = facts
  const [first, second, third] = [[kept, undone], [forgotten], [unsettled]].map((prompts) => {
    const session = store.session({ directory: shop })
    for (const prompt of prompts) session.turn(prompt)
    return session
  })
  let watch = startCli(home, ['watch', shop])
  await rig.running()
  await expectSynced(rig, shop)
  const group = await groupOf(rig)
  async function expectHolding(...expected) {
    await expectSynced(rig, shop)
    expect(await group.holding()).toEqual(expected.sort((a, b) => a.localeCompare(b)))
  }
  await expectHolding(...facts)

  first.undo()
  await expectHolding(kept, forgotten, unsettled)

  const [names, calls] = [await group.names(), model.calls.length]
  await cliJson(home, ['reingest', first.id, '--yes'])
  await expectHolding(kept, forgotten, unsettled)
  expect(model.calls.length).toBeGreaterThan(calls)
  expect((await group.names()).map((name) => names.includes(name)).sort((a, b) => a - b)).toEqual([false, true, true])

  await cliJson(home, ['forget', second.id, '--yes'])
  await expectHolding(kept, unsettled)

  async function forgetAndLoseMemory(target) {
    const { token } = rig.address()
    await watch.stop()
    await cliJson(home, ['forget', target, '--yes'])
    for (const suffix of ['', '-wal', '-shm']) rmSync(home.memoryFile + suffix, { force: true })
    watch = startCli(home, ['watch', shop])
    await rig.running(token)
  }
  const spent = model.spent()
  await forgetAndLoseMemory(third.id)
  await expectHolding(kept)
  await forgetAndLoseMemory(shop)
  await expectHolding()
  expect([await group.names(), model.spent()]).toEqual([[], spent])
}, 240_000)
