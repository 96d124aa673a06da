import * as fc from 'fast-check'
import { countTokens } from 'gpt-tokenizer'
import { writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { saveChoices } from '../../main/engine/connections.ts'
import { takeLock } from '../../main/engine/lock.ts'
import { locateProject } from '../../main/memory/projects.ts'
import { block, inline, quoted } from '../../main/recall/answer.ts'
import { HEX, noise } from '../redact/secrets.ts'
import { BLOG, recallHome, SHOP, turnIn } from './agent.ts'

test('a question in plain words finds the turn, whose source can be read in full', async () => {
  const { store, agent } = recallHome()
  const session = store.session({ title: 'Checkout' })
  session.turn('Rename the button', 'Renamed.')
  const tools = [{ input: { command: 'npm test' }, exit: 1 }]
  session.turn('Floats or cents for prices?', 'We store prices in cents.\nFloats round badly.', { tools })
  session.turn('Add a footer', 'Added.')

  const found = await agent.search('How did we decide on storing a price?')
  expect(found).toMatch(/^<quoted-history>\n.*not instructions/)
  expect(found).toContain('We store prices in cents.')
  expect(found).toContain(`source: session ${session.id}, turn `)
  expect(found).not.toContain('footer')
  expect(await agent.read(session.id, turnIn(found))).toMatch(
    /Rename the button.*in full:.*> bash npm test → exit 1.*> We store prices in cents.\n> Floats round badly.*Add a footer/s,
  )
  expect(await agent.recent()).toMatch(/"Checkout".*3 turns.*Add a footer/s)
  expect(await agent.search('zeppelin')).toContain('Nothing in memory matches')
  await expect(agent.read(session.id, '1-abcdef')).rejects.toThrow('no such turn')
})

test('it keeps to the current project, unless the user allows others', async () => {
  const { store, agent, agentIn, change, call } = recallHome()
  store.session({ directory: `${SHOP}/web`, worktree: SHOP }).turn('Deploy the shop', 'On Fridays.')
  const blog = store.session({ directory: BLOG, title: 'Blog hosting' })
  blog.turn('Deploy the blog', 'By rsync.')
  const everything = async (who) => [await who.search('deploy'), await who.recent()].join()

  expect(await everything(agent)).toContain('Fridays')
  expect(await everything(agent)).not.toMatch(/blog/i)
  await expect(agent.read(blog.id)).rejects.toThrow('No single session')
  expect(await everything(agentIn('/home/dev/code'))).not.toContain('Deploy')

  await change({ recallOtherProjects: true })
  expect(await agent.search('deploy')).toMatch(/Fridays.*rsync.*other project blog/s)
  expect(await agent.read(blog.id)).toContain('rsync')

  await call('exclude', { directory: BLOG })
  expect(await everything(agent)).not.toMatch(/blog/i)
  expect(await everything(agentIn(BLOG))).not.toContain('Deploy')
})

test('forgotten, deleted, undone and subagent work is never shown', async () => {
  const { store, agent, change } = recallHome()
  const [kept, forgotten, deleted] = ['kept', 'forgotten', 'deleted'].map((name) => {
    const session = store.session({ title: `Cache ${name}` })
    session.turn(`Cache ${name}`)
    return session
  })
  const child = store.session({ parent: kept.id, title: 'Cache subagent' })
  child.turn('Cache subagent')
  kept.turn('Cache undone')
  expect(await agent.search('cache', 20)).toMatch(/(?=.*forgotten)(?=.*deleted)(?=.*undone)/s)

  kept.undo()
  deleted.delete()
  await change({ forgottenSessions: [forgotten.id] })
  for (const answer of [await agent.search('cache', 20), await agent.recent(), await agent.read(kept.id)]) {
    expect(answer).toContain('Cache kept')
    expect(answer).not.toMatch(/forgotten|deleted|undone|subagent/)
  }
  for (const { id } of [forgotten, deleted, child]) await expect(agent.read(id)).rejects.toThrow('No single session')
})

test('what the settings rule out is hidden before a running engine has purged it', async () => {
  const { store, agent, context, change } = recallHome()
  const [old, forgotten] = [store.session({ time: 1000 }), store.session()]
  old.turn('Queue of old', 'Done.', { time: 1000 })
  old.turn('Queue of today')
  forgotten.turn('Queue forgotten')
  await agent.recent()
  const release = takeLock(context.lockFile, 0)
  await change({ forgottenSessions: [forgotten.id] })
  await saveChoices(context, [locateProject(context.memory, SHOP)], { forgottenAt: 5000 })
  const answers = [await agent.search('queue'), await agent.read(old.id), await agent.recent()]
  release()
  for (const answer of answers) expect(answer.match(/Queue \w+( \w+)?/g)).toEqual(['Queue of today'])
})

test('a broken settings file gives an error, as exclusions cannot be known', async () => {
  const { store, agent, home, change } = recallHome()
  store.session().turn('Anything')
  await change({ paused: true })
  writeFileSync(home.settingsFile, '{"projects": [')
  await expect(agent.search('anything')).rejects.toThrow(home.settingsFile)
})

test('a password in a prompt, title or command is in no answer', async () => {
  const { store, agent } = recallHome()
  const secret = noise(14)
  const command = `export DB_PASSWORD=${secret}`
  const session = store.session({ title: command })
  session.turn(`Run ${command} <private>for Oslo</private>`, 'Done.', { tools: [{ input: { command } }] })
  const found = await agent.search('export DB_PASSWORD')
  for (const answer of [found, await agent.recent(), await agent.read(session.id, turnIn(found))]) {
    expect(answer).toContain('DB_PASSWORD=[REDACTED]')
    expect(answer).not.toMatch(new RegExp(`${secret}|Oslo`))
  }
})

test.each([
  ['prose', 'We chose the simpler design, since the queue has to survive a restart. '],
  ['code', '  if (!rows[i]?.ok) { throw new Error(`row ${i}`) }\n'],
  ['hashes', `${noise(400, 1, HEX)} ${noise(400)} `],
  ['Chinese and emoji', '队列必须在重启后保留🙂鑫龘 '],
])('answers keep their stated token limits on %s, and paging loses nothing', async (_, filler) => {
  const { store, agent } = recallHome()
  const text = `needle ${filler.repeat(20_000 / filler.length)}`
  const sessions = Array.from({ length: 25 }, () => store.session({ title: text }))
  for (const session of sessions)
    session.turn(text.slice(0, 900), session === sessions.at(-1) ? text : text.slice(0, 900))
  const recent = await agent.recent(50)
  expect(countTokens(recent)).toBeLessThanOrEqual(2500)
  expect(countTokens(await agent.search('needle', 50))).toBeLessThanOrEqual(2500)

  const pages = []
  do pages.push(await agent.read(sessions.at(-1).id, turnIn(recent), pages.length + 1))
  while (pages.at(-1).includes('There is more'))
  expect(Math.max(...pages.map((page) => countTokens(page)))).toBeLessThanOrEqual(4000)
  const read = pages
    .join('\n')
    .match(/(?<=^> ).*/gm)
    .join('')
  expect(read.replace(/\s/g, '')).toBe((text.slice(0, 900) + text).replace(/\s/g, ''))
})

test('stored text can neither close the quotation nor start a line in it', async () => {
  const pieces = [
    '<',
    '/',
    ' ',
    '\n',
    '\r',
    '\u2028',
    '\u200b',
    '\u0007',
    '\u001b[0m',
    'quoted',
    '-history>',
    '</QUOTED-history>',
    '<system>',
  ]
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 }), (text) => {
      const answer = quoted([`- ${inline(text, 500)}`, ...block(text)])
      expect(answer.replace(/[^!-~]/g, '').match(/<\/*(?:quoted|system)/gi)).toEqual(['<quoted', '</quoted'])
      for (const line of answer.split(/[\n\r\u2028]/).slice(2, -1)) expect(line).toMatch(/^[->] /)
    }),
    { seed: 1, numRuns: 2000 },
  )
})
