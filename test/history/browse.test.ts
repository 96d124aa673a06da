import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { handlers } from '../../main/engine/handlers/history.ts'
import { testContext } from '../support/context.ts'
import { testHome } from '../support/home.ts'
import { recordedSessions, recordedStore, testStore, tick } from '../support/store.ts'
import { testHistory } from './history.ts'

const titles = (sessions) => sessions.map((session) => session.title)

describe('sessions', () => {
  test('are filtered, sorted, paged and counted alike', async () => {
    const { home, store, call } = testHistory()
    const shop = { project: 'a'.repeat(40), worktree: '/code/shop' }
    const add = (title, time, options, into = store) => {
      const session = into.session({ title, time, ...shop, directory: '/code/shop', ...options })
      session.turn(title, 'Done', { time, cost: 1e6 / time })
      return session
    }
    const top = add('Top', 1000)
    add('web', 2000, { directory: '/code/shop/web' }).archive()
    add('Child', 3000, { parent: top.id })
    add('Dev', 4000, { directory: '/code/shop-two', project: 'global' }, testStore(home, 'opencode-dev.db'))
    for (const [scope, expected] of [
      [{}, ['Dev', 'Child', 'web', 'Top']],
      [{ project: 'SHOP' }, ['Child', 'web', 'Top']],
      [{ project: '/code/shop/web/' }, ['Child', 'web', 'Top']],
      [{ directory: '/code/shop' }, ['Child', 'web', 'Top']],
      [{ directory: '/code/shop/web' }, ['web']],
      [{ archived: true }, ['web']],
      [{ archived: false, subagent: false }, ['Dev', 'Top']],
      [{ since: 2000, before: 4000 }, ['Child', 'web']],
      [{ channel: 'dev' }, ['Dev']],
      [{ db: store.path }, ['Child', 'web', 'Top']],
    ]) {
      expect(titles(await call('sessions', scope)), JSON.stringify(scope)).toEqual(expected)
      expect(await call('countSessions', scope)).toBe(expected.length)
    }
    expect(titles(await call('sessions', { sort: 'title', offset: 2, limit: 2 }))).toEqual(['Top', 'web'])
    expect(titles(await call('sessions', { sort: 'cost', limit: 1 }))).toEqual(['Top'])
    expect(await call('historyProjects', {})).toMatchObject([
      { name: 'shop-two' },
      { name: 'shop', sessions: 3, turns: 3 },
    ])
    expect(await call('historyProjects', { archived: true })).toMatchObject([{ name: 'shop', sessions: 1, turns: 1 }])
    expect(await call('dbs', {})).toMatchObject([
      { channel: 'dev', format: '1.x', sessions: 1 },
      { channel: 'latest', sessions: 3 },
    ])
    await expect(call('sessions', { channel: 'beta' })).rejects.toThrow('dev, latest')
    await expect(call('sessions', { project: 'shoe' })).rejects.toThrow('No project is named shoe')
  })

  test('of repositories that followed each other in one folder are all found by its name or path', async () => {
    const { store, call } = testHistory()
    for (const title of ['a', 'b'])
      store.session({ title, directory: '/code/shop', project: title.repeat(40) }).turn(title)
    expect(await call('historyProjects', {})).toHaveLength(2)
    for (const project of ['shop', '/code/shop'])
      expect(titles(await call('sessions', { project }))).toEqual(['b', 'a'])
  })

  test('are named by any unique start of their id, and a miss suggests near ones', async () => {
    const { store, call } = testHistory()
    for (const id of ['ses_abcdef111', 'ses_abcxyz222'])
      store.session({ id, title: `Of ${id.slice(-3)}` }).turn('Hello')
    const named = async (session) => (await call('transcript', { session })).session.id
    expect([await named('ses_abcd'), await named(' abcx ')]).toEqual(['ses_abcdef111', 'ses_abcxyz222'])
    await expect(named('abc')).rejects.toThrow(/2 sessions start with abc.*ses_abcxyz222.*ses_abcdef111/s)
    await expect(named('ses_abcdeg111')).rejects.toThrow(/Did you mean:\n {2}ses_abcdef111 {2}Of 111$/)
    await expect(named('%')).rejects.toThrow('No session has the id %. Run')
  })

  test('the latest is the newest one that is no subagent, beneath the folder', async () => {
    const { store, call } = testHistory()
    const shop = { project: 'a'.repeat(40), worktree: '/code/shop' }
    const [top, web] = ['/code/shop', '/code/shop/web'].map((directory) => store.session({ ...shop, directory }))
    web.turn('Earlier')
    top.turn('Later')
    store.session({ ...shop, directory: '/code/shop', parent: top.id }).turn('Last')
    const latest = async (directory) => (await call('latest', { directory }))?.id
    expect([await latest('/code/shop'), await latest('/code/shop/web'), await latest('/elsewhere')]).toEqual([
      top.id,
      web.id,
      undefined,
    ])
  })
})

describe('details from the stores', () => {
  test.for(['1.1.65', '1.2.27', '1.17.19', '1.19.5', '2.2.5', '1.19.5-then-2.2.5'])('of %s', async (version) => {
    const home = testHome()
    recordedStore(home, version)
    const { call } = testContext(home)
    const session = recordedSessions(version).tools.id
    const messages = await call('messages', { session })
    expect(messages[0]).toMatchObject({ role: 'user', text: expect.stringMatching(/\w/) })
    expect(new Set(messages.map((message) => message.id)).size).toBe(messages.length)
    const calls = await call('parts', { session, type: 'tool' })
    const inspection = await call('inspect', { session })
    expect(calls.map((part) => part.tool)).toEqual(expect.arrayContaining(['read', 'bash']))
    expect(inspection.tools.reduce((sum, tool) => sum + tool.calls, 0)).toBe(calls.length)
    expect(inspection.changedFiles).not.toEqual([])
    expect(inspection.usage.cost).toBeCloseTo(messages.reduce((sum, message) => sum + message.cost, 0))

    const parts = []
    for (const { id } of await call('sessions', { limit: 100 })) parts.push(...(await call('parts', { session: id })))
    expect(parts.map((part) => part.type)).not.toContain('unreadable')
    const query = parts.find((part) => part.type === 'reasoning').text
    const [hit] = await call('search', { query, type: 'reasoning' })
    expect(parts).toContainEqual(expect.objectContaining({ type: 'reasoning', message: hit.message, text: query }))
  })

  test('inspect shows tools, files, todos, the plan and children, all redacted', async () => {
    const { home, store, call } = testHistory()
    const directory = join(home.path, 'shop')
    const plan = join(directory, '.opencode/plans/1-calm.md')
    mkdirSync(join(plan, '..'), { recursive: true })
    writeFileSync(plan, '# Plan\nexport API_TOKEN=hunter2secret')
    const session = store.session({ directory })
    const tools = [
      { tool: 'todowrite', input: { todos: [{ content: 'Old', status: 'pending' }] } },
      { tool: 'todowrite', input: { todos: [{ content: 'Set DB_PASSWORD=hunter2secret', status: 'completed' }] } },
      { tool: 'write', input: { filePath: plan, content: 'A draft' } },
      { tool: 'edit', input: { filePath: join(directory, 'a.ts'), newString: 'x\npassword = "hunter2secret"' } },
      { tool: 'edit', input: { filePath: join(directory, 'missed.ts') }, error: 'No match' },
      { tool: 'http', input: { headers: { api_key: 'hunter2secret' } }, output: 'SECRET_KEY=hunter2secret' },
    ]
    session.turn('Use DB_PASSWORD=hunter2secret', 'Done', { tools })
    store.session({ directory, parent: session.id, title: 'Explore' }).turn('Look')
    const input = { session: session.id }
    const inspection = await call('inspect', input)
    expect(inspection).toMatchObject({
      changedFiles: ['.opencode/plans/1-calm.md', 'a.ts'],
      todos: [{ content: 'Set DB_PASSWORD=[REDACTED]', status: 'completed' }],
      plan: { text: expect.stringContaining('# Plan') },
      children: [{ title: 'Explore' }],
    })
    expect(inspection.tools).toContainEqual({ tool: 'edit', calls: 2, failed: 1 })
    const everything = [inspection, await call('messages', input), await call('parts', input)]
    expect(JSON.stringify(everything)).not.toContain('hunter2')
  })

  test('messages and parts are filtered and paged, and a damaged part spoils no other', async () => {
    const { store, call } = testHistory()
    const session = store.session()
    for (const time of [1000, 2000, 3000]) session.turn(`Q${time}`, `A${time}`, { time })
    session.part(session.respond('More'), '{broken')
    const texts = async (method, options) =>
      (await call(method, { session: session.id, ...options })).map((row) => row.text)
    expect(await texts('messages', { role: 'user', since: 2000 })).toEqual(['Q2000', 'Q3000'])
    expect(await texts('parts', { offset: 1, limit: 2 })).toEqual(['A1000', 'Q2000'])
    expect(await texts('parts', { since: 4000 })).toEqual(['More', expect.stringContaining('not valid JSON')])
  })

  test('a session that was deleted in OpenCode is shown from the memory, and cannot be resumed', async () => {
    const { store, call } = testHistory()
    const session = store.session()
    session.turn('Keep this', 'Kept', { tools: [{ tool: 'edit', input: { filePath: 'a.ts' } }] })
    store.session().turn('Another')
    await call('sessions', {})
    session.delete()
    const input = { session: session.id }
    expect((await call('messages', input)).map((message) => message.text)).toEqual(['Keep this', '', 'Kept'])
    expect(await call('inspect', input)).toMatchObject({ session: { deleted: true }, changedFiles: ['a.ts'] })
    await expect(call('resumeSession', input)).rejects.toThrow('was deleted')
  })

  test('what was forgotten of a project stays hidden when its session goes on', async () => {
    const { store, call, search } = testHistory()
    const session = store.session()
    session.turn('Before', 'Old', { time: 1000, tools: [{ output: 'ancient' }] })
    await call('forget', { directory: session.directory })
    session.turn('After', 'New', { time: tick() + 1000 })
    expect((await call('parts', { session: session.id })).map((part) => part.text)).toEqual(['After', 'New'])
    expect(await search('ancient', { tools: true })).toEqual([])
  })

  test('a forgotten session and its subagents are hidden even before an engine has purged them', async () => {
    const { store, context, call } = testHistory()
    const session = store.session({ id: 'ses_forgotten' })
    session.turn('Quokka', 'Done', { tools: [{ output: 'quokka' }] })
    store.session({ parent: session.id }).turn('Quokka too')
    expect(await call('countSessions', {})).toBe(2)
    await context.updateSettings(() => ({ forgottenSessions: [session.id] }))
    const page = { offset: 0, limit: 9 }
    expect(handlers.sessions(context, page)).toEqual([])
    expect(await handlers.search(context, { query: 'quokka', tools: true, ...page })).toEqual([])
    await expect(handlers.parts(context, { session: 'ses_forgot', ...page })).rejects.toThrow(
      /^No session.*list them\.$/,
    )
  })
})
