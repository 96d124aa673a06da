import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { checkBuiltin } from '../../main/graphiti/builtin/index.ts'
import { builtinHome, SLOW } from './rig.ts'

// uv is also looked for in system folders, which a test cannot empty.
const machine = vi.hoisted(() => ({ hasUv: true }))
vi.mock('node:fs', async (original) => {
  const fs = await original()
  return { ...fs, existsSync: (path) => (machine.hasUv || !/[\\/]uv$/.test(path)) && fs.existsSync(path) }
})

test('without uv there is a next step, and once it is there the install goes ahead', async () => {
  const rig = await builtinHome({}, { installed: false })
  machine.hasUv = false
  onTestFinished(() => void (machine.hasUv = true))
  const service = rig.supervise()
  await expect.poll(rig.problems).toMatchObject([{ code: 'builtin.uv', remedy: expect.stringContaining('install uv') }])
  expect(await checkBuiltin(rig.context)).toMatchObject([{ result: 'failed', detail: rig.problems()[0].message }])
  machine.hasUv = true
  service.reconnect()
  await expect.poll(() => existsSync(join(rig.folder, 'venv'))).toBe(true)
})

test('a keyring that does not give the key is named', async () => {
  const rig = await builtinHome({}, { installed: false })
  rig.context.host.keyring = { open: () => Promise.reject(new Error('It is locked')) }
  await rig.context.updateSettings(() => ({ sealedLlmKey: 'sealed' }))
  rig.supervise()
  await expect.poll(rig.problems).toMatchObject([{ code: 'builtin.key', message: expect.stringContaining('locked') }])
})

test('a system that falkordblite has no build for is told what to do', async () => {
  const rig = await builtinHome({ FALKORDB_SERVER: '', FALKORDB_MODULE: '' }, { installed: false })
  const config = join(rig.home.path, '.config/uv/uv.toml')
  mkdirSync(dirname(config), { recursive: true })
  writeFileSync(config, '[pip]\npython-platform = "x86_64-manylinux_2_28"\n')
  rig.supervise()
  const told = {
    code: 'builtin.database',
    remedy: expect.stringContaining('GRAPHITI_DATABASE_URL'),
    action: 'settings',
  }
  await expect.poll(rig.problems, SLOW).toMatchObject([told])
  expect(await checkBuiltin(rig.context)).toMatchObject([{ result: 'failed', remedy: told.remedy }])
})

test('a failed install shows its cause, and is tried again', async () => {
  const rig = await builtinHome({}, { installed: false })
  const [uv, runs] = [join(rig.home.path, 'uv'), join(rig.home.path, 'runs')]
  writeFileSync(uv, `#!/bin/sh\necho >> "${runs}"\necho 'error: No space left on device' >&2\nexit 2\n`, {
    mode: 0o755,
  })
  rig.home.env.PATH = rig.home.path
  rig.supervise()
  await expect
    .poll(rig.problems)
    .toMatchObject([{ code: 'builtin.install', message: expect.stringContaining('No space left') }])
  await expect.poll(() => readFileSync(runs).length).toBeGreaterThan(1)
})

test('a hosted LLM without a key is a problem with a next step, and nothing is installed for it', async () => {
  const rig = await builtinHome({ OPENAI_BASE_URL: 'https://llm.example.invalid/v1' }, { installed: false })
  rig.supervise()
  await expect
    .poll(rig.problems)
    .toMatchObject([{ code: 'builtin.key', remedy: expect.stringContaining('OPENAI_API_KEY') }])
  expect(existsSync(rig.folder)).toBe(false)
})
