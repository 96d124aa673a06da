import * as fc from 'fast-check'
import { parse } from 'jsonc-parser'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withoutValue, withValue } from '../../main/recall/jsonc-edit.ts'
import { noise } from '../redact/secrets.ts'
import { CLI_ENTRY, runCli } from '../support/cli.ts'
import { testContext } from '../support/context.ts'
import { testHome } from '../support/home.ts'

const COMMENTED = `// My settings
{
  "$schema": "https://opencode.ai/config.json",
  "mcp": {
    /* the docs */
    "docs": { "type": "remote", "url": "https://example.com/mcp" } // keep this
  },
  "theme": "dark", // and this
}
`

/** A test's home sets this variable, so it is carried over. */
const environment = { GRAPHITI_API_URL: 'http://127.0.0.1:0' }

function configured(files = {}, variables = {}) {
  const home = testHome()
  const folder = join(home.path, '.config/opencode')
  fs.mkdirSync(folder, { recursive: true })
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(join(folder, name), content)
  const { context, call } = testContext(home, variables)
  const read = (name = 'opencode.jsonc') => fs.readFileSync(join(folder, name), 'utf8')
  const command = [...context.host.cliCommand, 'mcp']
  return { home, folder, read, command, connect: (input = {}) => call('connect', input) }
}

test.each([
  ['with comments and other servers', COMMENTED],
  ['from Notepad', `\uFEFF${COMMENTED.replaceAll('\n', '\r\n')}`],
  ['with tabs and no servers', '{\n\t"theme": "dark"\n}\n'],
])('a config %s gains one entry, once, and is itself again after removal', async (_, original) => {
  const { read, connect, command } = configured({ 'opencode.jsonc': original })
  const preview = await connect({ dryRun: true })
  expect(preview).toMatchObject({ applied: false, diff: expect.stringMatching(/^\+\s+"opencode-memory"/m) })
  expect(read()).toBe(original)

  expect(await connect()).toEqual({ ...preview, applied: true })
  const connected = read()
  const before = parse(original)
  const entry = { type: 'local', command, enabled: true, environment }
  expect(parse(connected)).toEqual({ ...before, mcp: { ...before.mcp, 'opencode-memory': entry } })
  expect(new Set(connected.match(/\r?\n/g))).toEqual(new Set(original.match(/\r?\n/g)))

  expect(await connect()).toMatchObject({ applied: false, diff: '' })
  expect(read()).toBe(connected)
  expect(await connect({ remove: true })).toMatchObject({ applied: true })
  expect(read()).toBe(original)
  expect(await connect({ remove: true })).toMatchObject({ applied: false, diff: '' })
})

test.each(['', '// nothing yet', '{}', '{"mcp":{}}', '{"mcp":{"opencode-memory":{"type":"remote","url":"x"}}}'])(
  'connects from %j',
  async (original) => {
    const { read, connect, command } = configured({ 'opencode.json': original })
    await connect()
    const errors = []
    expect(parse(read('opencode.json'), errors).mcp).toEqual({
      'opencode-memory': { type: 'local', command, enabled: true, environment },
    })
    expect(errors).toEqual([])
  },
)

test('an outdated entry is corrected where it is, and keeps what the user added', async () => {
  const entry = {
    type: 'local',
    command: ['old'],
    enabled: false,
    timeout: 9000,
    environment: { A: 'b', ...environment },
  }
  const files = { 'opencode.jsonc': COMMENTED, 'opencode.json': JSON.stringify({ mcp: { 'opencode-memory': entry } }) }
  const { read, connect, command } = configured(files)
  await connect()
  expect(JSON.parse(read('opencode.json')).mcp).toEqual({ 'opencode-memory': { ...entry, command, enabled: true } })
  expect(read()).toBe(COMMENTED)
})

test.each([
  ['{\n"mcp": {\n', /not valid JSON .* line 3/],
  ['[]', /not hold a JSON object/],
  ['{"mcp": []}', /"mcp" is not an object/],
  ['{"mcp": {}, "mcp": {}}', /more than once/],
  [Buffer.from('\uFEFF{}', 'utf16le'), /UTF-8/],
])('a broken config is left alone: %s', async (content, cause) => {
  const { folder, connect } = configured({ 'opencode.json': content })
  await expect(connect()).rejects.toThrow(cause)
  expect(fs.readdirSync(folder)).toEqual(['opencode.json'])
  expect(fs.readFileSync(join(folder, 'opencode.json'))).toEqual(Buffer.from(content))
})

test('a linked config stays a link, and keeps its mode', async () => {
  const { home, folder, connect } = configured()
  const real = join(home.path, 'dotfile.json')
  fs.writeFileSync(real, '{}', { mode: 0o640 })
  fs.symlinkSync(real, join(folder, 'opencode.json'))
  const { mode } = fs.statSync(real)
  await connect()
  expect(fs.readlinkSync(join(folder, 'opencode.json'))).toBe(real)
  expect(fs.readFileSync(real, 'utf8')).toContain('opencode-memory')
  expect(fs.statSync(real).mode).toBe(mode)
})

test('variables that place the memory are carried over, and secrets are neither written nor shown', async () => {
  const [key, neighbour] = [noise(30), noise(31)]
  const original = `{\n  "mcp": {\n    "docs": { "headers": { "Authorization": "Bearer ${neighbour}" } }\n  }\n}\n`
  const variables = { STATE_FILE: '~/elsewhere/m.db', GRAPHITI_API_URL: 'http://127.0.0.1:0/', GRAPHITI_API_KEY: key }
  const { home, read, connect } = configured({ 'opencode.jsonc': original }, { ...variables, OPENAI_API_KEY: key })
  const { diff } = await connect()
  expect(parse(read()).mcp['opencode-memory'].environment).toEqual({
    STATE_FILE: join(home.path, 'elsewhere/m.db'),
    GRAPHITI_API_URL: 'http://127.0.0.1:0',
  })
  expect(read()).toContain(neighbour)
  expect(diff).not.toContain(neighbour)
})

test('the command makes a config where there is none, and shows the change', async () => {
  const home = testHome()
  const file = join(home.path, '.config/opencode/opencode.json')
  expect((await runCli(home, ['connect', '--remove'])).stdout).toContain('is not in')
  expect(fs.existsSync(file)).toBe(false)
  expect(await runCli(home, ['connect'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\+ +"mcp": \{$/m) })
  const { command } = JSON.parse(fs.readFileSync(file, 'utf8')).mcp['opencode-memory']
  expect(command).toEqual([process.execPath, CLI_ENTRY, 'mcp'])
})

test('adding and removing keeps every other value and comment, in any layout', async () => {
  const gap = fc.constantFrom('', ' ', '\n  ', '\r\n\t', ' /* note */ ', ' // note\n')
  const object = (names: string[], value: fc.Arbitrary<string>) =>
    fc
      .tuple(fc.shuffledSubarray(names), fc.array(gap, { minLength: 12, maxLength: 12 }), fc.boolean(), value)
      .map(([keys, gaps, trailing, inner]) => {
        const properties = keys.map((key) => `${gaps.pop()}"${key}": ${key === 'mcp' ? inner : '[1]'}${gaps.pop()}`)
        return `{${properties.join(',')}${trailing && keys.length ? ',' : ''}${gaps.pop()}}`
      })
  const valid = (text) => {
    const errors = []
    const value = parse(text, errors, { allowTrailingComma: true })
    expect(errors, text).toEqual([])
    return { mcp: {}, ...value, notes: text.split('note').length }
  }
  await fc.assert(
    fc.property(object(['a', 'mcp', 'z'], object(['b', 'ours', 'y'], fc.constant(''))), (text) => {
      const before = valid(text)
      const { ours: _, ...others } = before.mcp
      const added = withValue(text, ['mcp', 'ours'], { c: ['d'] })
      expect(valid(added)).toEqual({ ...before, mcp: { ...others, ours: { c: ['d'] } } })
      expect(valid(withoutValue(added, ['mcp', 'ours']))).toEqual({ ...before, mcp: others })
    }),
    { seed: 1, numRuns: 1000 },
  )
})
