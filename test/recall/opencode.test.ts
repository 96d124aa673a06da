import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { cliJson, runCli } from '../support/cli.ts'
import { testContext } from '../support/context.ts'
import { serveGraphiti } from '../support/fake-graphiti.ts'
import { testHome } from '../support/home.ts'
import { LINES, makeProject, realOpenCode } from '../support/opencode.ts'
import { callingMcp } from '../support/scripted-model.ts'

const DECISION = 'OrderService runs on PostgreSql.'

function recalling(heard: string[]) {
  const script = callingMcp('opencode-memory', 'search_memory', { query: 'What does OrderService use?' })
  return async (asked) => {
    const reply = await script(asked)
    if (typeof reply !== 'string') return reply
    heard.push(reply)
    return 'I remember.'
  }
}

test.each(LINES)(
  'OpenCode %s recalls a decision of its own project, which is not ingested again',
  async (line) => {
    const graphiti = await serveGraphiti()
    const home = testHome({ GRAPHITI_API_URL: graphiti.url })
    await testContext(home).context.updateSettings(() => ({ includeToolOutput: true }))
    const [shop, blog] = [makeProject(home, 'shop'), makeProject(home, 'blog')]
    const opencode = await realOpenCode(home, line)
    const decided = await opencode.run(shop, DECISION)
    expect(await runCli(home, ['sync', shop])).toMatchObject({ code: 0 })
    expect(await cliJson(home, ['connect'])).toMatchObject({ applied: true })

    // One server for both projects, as 2.x's background service is.
    const heard = []
    opencode.model.script = recalling(heard)
    const server = await opencode.serve()
    for (const project of [shop, blog]) await server.prompt(await server.createSession(project), 'Recall, please')
    expect(heard[0]).toContain(`- ${DECISION}`)
    expect(heard[0]).toContain(`source: session ${decided.session}`)
    expect(heard[1]).toContain('Nothing in memory matches')

    expect(await runCli(home, ['sync', shop])).toMatchObject({ code: 0 })
    const [, recalled, ...more] = graphiti.received.map(({ body }) => body)
    expect(more).toEqual([])
    expect(recalled).toContain('I remember.')
    expect(recalled).not.toMatch(/PostgreSql|quoted-history/)
  },
  180_000,
)

test('OpenCode 2.x finds the entry in a config of its own form', async () => {
  const home = testHome()
  const folder = join(home.path, '.config/opencode')
  mkdirSync(folder, { recursive: true })
  const other = { type: 'local', command: ['unused'], disabled: true }
  writeFileSync(join(folder, 'opencode.jsonc'), `// mine\n${JSON.stringify({ mcp: { servers: { other } } }, null, 2)}`)
  await runCli(home, ['connect'])
  const heard = []
  const opencode = await realOpenCode(home, '2.x', { script: recalling(heard) })
  await opencode.run(makeProject(home, 'shop'), 'Hello')
  expect(heard).toEqual([expect.stringContaining('Nothing in memory matches')])
})
