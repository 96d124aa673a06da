import { expect, onTestFinished, test } from 'vitest'
import { identify } from '../../main/opencode/server/api.ts'
import { Link } from '../../main/opencode/server/link.ts'
import { Subscription } from '../../main/opencode/server/subscription.ts'
import { testHome } from '../support/home.ts'
import { makeProject, realOpenCode } from '../support/opencode.ts'
import { fakeOpenCode } from './fake-opencode.ts'

const password = 'serve-password'

async function start(kind, home) {
  if (kind === 'fake') {
    const fake = await fakeOpenCode({ password })
    const made = new Map()
    function createSession(directory) {
      const session = fake.session({ directory })
      made.set(session.id, session)
      return session.id
    }
    const prompt = (id, text) => made.get(id).turn(text)
    return { url: fake.url, createSession, prompt, lengthen: (id) => prompt(id, 'More') }
  }
  const server = await (await realOpenCode(home, kind)).serve({ password })
  const note = (id) =>
    server.request('POST', `/session/${id}/message`, { noReply: true, parts: [{ type: 'text', text: 'More' }] })
  return { ...server, lengthen: kind === '1.x' ? note : (id) => server.prompt(id, 'More') }
}

test.each(['fake', '1.x', '2.x'])(
  '%s: password, events, and pages of sessions and messages',
  { timeout: 240_000 },
  async (kind) => {
    const home = testHome()
    const directory = makeProject(home, '笔记', { git: false })
    const server = await start(kind, home)
    const connection = new AbortController()
    onTestFinished(() => connection.abort())
    const linkWith = (password) => new Link({ url: server.url, username: 'opencode', password }, connection.signal)
    await expect(identify(linkWith(null))).rejects.toThrow('asks for a password')
    await expect(identify(linkWith('wrong'))).rejects.toThrow('refuses')

    const link = linkWith(password)
    const api = await identify(link)
    const hints = []
    await new Subscription(link, { onHint: (hint) => hints.push(hint) }).open(api.events)
    const session = await server.createSession(directory)
    await server.prompt(session, 'First')
    await expect.poll(() => hints).toContainEqual({ session, kind: 'idle' })
    expect(hints).toContainEqual({ session, kind: 'busy' })
    expect(await api.session(session)).toMatchObject({ id: session, directory, repository: null })
    expect(await api.session('ses_absent')).toBeUndefined()

    const more = kind === '2.x' ? 18 : 50
    for (let turn = 0; turn < more; turn++) await server.lengthen(session)
    const messages = await api.messages(session, 0)
    const prompts = messages.filter((message) => message.kind === 'prompt').map((prompt) => prompt.typed)
    expect(prompts).toEqual(['First', ...Array(more).fill('More')])
    expect((await api.messages(session, messages.at(-1).created)).length).toBeLessThan(messages.length)

    for (let made = 0; made < 104; made++) await server.createSession(directory)
    const { headers, complete } = await api.sessions(0, [])
    expect([new Set(headers.map((header) => header.id)).size, complete]).toEqual([105, true])
  },
)
