import { execFileSync } from 'node:child_process'
import { mkdirSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checkBuiltin } from '../../main/graphiti/builtin/index.ts'
import { findUv } from '../../main/graphiti/builtin/uv.ts'
import { startingNote } from '../../main/memory/notes.ts'
import { startCli } from '../support/cli.ts'
import { builtinHome, runningBuiltin } from './rig.ts'

/** The command lines of the live processes in the adapter's process group. */
function family(adapterPid: number): string[] {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pgid=,stat=,args='], { encoding: 'utf8' }).split('\n')
  return lines.filter((line) => new RegExp(`^ *${adapterPid} +[^Z ]`).test(line))
}

test('a first start finds uv off the PATH, shows progress, keeps secrets to itself, and stops whole', async () => {
  const uv = findUv(process.env)
  const python = execFileSync(uv, ['python', 'find', process.env.UV_PYTHON ?? '>=3.12,<3.15'], {
    encoding: 'utf8',
  }).trim()
  const variables = { PATH: '/nowhere', UV_PYTHON: python, OPENAI_API_KEY: 'key-for-this-test' }
  const rig = await builtinHome(variables, { installed: false })
  mkdirSync(join(rig.home.path, '.local/bin'))
  symlinkSync(uv, join(rig.home.path, '.local/bin/uv'))
  const service = rig.supervise()
  await expect.poll(() => startingNote.read(rig.context.memory), { interval: 5 }).toMatch(/^Installing Graphiti/)
  await rig.running()
  expect(startingNote.read(rig.context.memory)).toBeNull()
  expect(await checkBuiltin(rig.context)).toMatchObject([{ result: 'ok', detail: expect.stringContaining('running') }])
  expect(statSync(rig.folder).mode & 0o077).toBe(0)

  const pid = rig.adapterPid()
  expect(family(pid).join()).toContain('redis-server')
  expect(family(pid).join()).not.toMatch(new RegExp(`key-for-this-test|${rig.address().token}`))
  await service.stop()
  expect(rig.address()).toBeNull()
  await expect.poll(() => family(pid)).toEqual([])
}, 120_000)

test('what was stored or deleted stays so through kill -9 of the database and of the adapter', async () => {
  const rig = await runningBuiltin()
  const group = rig.group('shop_1')
  await group.add('one', 'AuthService runs on HostOne.', 1)
  await group.add('two', 'AuthService runs on HostTwo.', 2)
  const facts = await group.search()
  await rig.crash(await rig.databasePid())
  expect(await group.search('AuthService')).toEqual(expect.arrayContaining(facts))
  expect(facts).toHaveLength(2)

  await group.remove('two')
  await group.add('three', 'WebShop calls AuthService.', 3)
  rig.model.slow(60_000)
  await group.post('cut short', 'MailQueue feeds MailSender.', 4)
  const pid = rig.adapterPid()
  await rig.crash(pid)
  expect(family(pid)).toEqual([])
  expect(await group.names()).toEqual(['one', 'three'])
  expect(await group.status('cut short')).toMatchObject({ state: 'unknown' })
  expect(await group.holding()).toEqual(['AuthService runs on HostOne.', 'WebShop calls AuthService.'])
  rig.model.fail({ status: 401, schema: 'embeddings' })
  expect(await group.search('HostOne')).toHaveLength(1)
  expect(rig.problems()).toEqual([])
})

test('nothing is left running when the engine is killed with -9', async () => {
  const rig = await builtinHome()
  const watch = startCli(rig.home, ['watch'])
  await rig.running()
  const pid = rig.adapterPid()
  expect(family(pid)).not.toEqual([])
  await watch.stop('SIGKILL')
  await expect.poll(() => family(pid)).toEqual([])
  await expect.poll(rig.address).toBeNull()
})

test('it follows the settings: other models restart it and embed the graph anew, and another server stops it', async () => {
  const rig = await builtinHome({ GRAPHITI_API: '' })
  await rig.context.updateSettings(() => ({ graphitiApi: 'builtin' }))
  const service = rig.supervise()
  const change = async (changes) => (await rig.context.updateSettings(() => changes), service.wake())
  await rig.running()
  const group = rig.group('shop_1')
  await group.add('one', 'AuthService runs on HostOne.', 1)
  const { token } = rig.address()
  await change({ logDays: 3 })
  expect(await group.names()).toEqual(['one'])
  expect(rig.address().token).toBe(token)

  await change({ llmModel: 'other-llm', embedderModel: 'other-embedder' })
  await rig.running(token)
  rig.model.calls.length = 0
  expect(await group.search('HostOne')).toHaveLength(1)
  expect(rig.model.calls).toEqual([])
  await group.add('two', 'MailQueue feeds MailSender.', 2)
  expect(new Set(rig.model.calls.map(({ model }) => model))).toEqual(new Set(['other-llm', 'other-embedder']))
  expect(rig.model.calls).toContainEqual(
    expect.objectContaining({ schema: 'embeddings', prompt: 'AuthService runs on HostOne.' }),
  )
  expect(await group.search('HostOne')).toContainEqual(
    expect.objectContaining({ fact: 'AuthService runs on HostOne.' }),
  )

  await change({ graphitiApi: 'none' })
  await expect.poll(rig.address).toBeNull()
})
