import { expect, test } from 'vitest'
import { normaliseV2 } from '../../main/opencode/normalise-v2.ts'
import { splitTurns, turnKey } from '../../main/opencode/turns.ts'
import { testStore, tick, toolPart } from '../support/store.ts'
import { passMinutes, testCapture } from './harness.ts'

function start(options = {}) {
  const capture = testCapture()
  const store = testStore(capture.home)
  const session = store.session(options)
  const lines = async () => (await capture.sync(), capture.lines(session))
  return { capture, store, session, lines }
}

const ls = { input: { command: 'ls' } }

test('the key is the time of the prompt and 24 bits of the SHA-256 of its text, for good', () => {
  expect(turnKey({ created: 1798907693584, typed: ' abc\n' })).toBe('1798907693584-ba7816')
})

test('a turn is held back until its final answer, even after a "stop" that came with a tool call', async () => {
  const { session, lines } = start()
  session.prompt('List.')
  expect(await lines()).toEqual([])
  session.respond('Looking.', { tools: [ls], finish: 'stop' })
  expect(await lines()).toEqual([])
  const last = session.respond('', { running: true })
  expect(await lines()).toEqual([])
  session.complete(last, 'Two files.')
  expect(await lines()).toEqual(['answered | prompt: List. | note: Looking. | [bash ls] | answer: Two files.'])
})

test('30 turns that are read one by one are each queued once', async () => {
  const { capture, session } = start()
  for (let turn = 0; turn < 30; turn++) {
    session.turn(`Question ${turn}`)
    await capture.sync()
    expect(capture.queued()).toEqual([`Question ${turn}`])
    capture.memory.run('DELETE FROM outbox')
  }
})

test('silence closes a killed turn, and if it finishes after all it only gains steps', async () => {
  const { capture, session, lines } = start()
  session.prompt('Build.')
  const call = session.respond('Starting.', { running: true, tools: [ls] })
  passMinutes(29)
  expect(await lines()).toEqual([])
  passMinutes(2)
  expect(await lines()).toEqual(['unfinished | prompt: Build. | note: Starting. | [bash ls]'])
  const [{ id }] = capture.turns(session)
  session.part(call, toolPart({ input: { command: 'make' }, exit: 2 }))
  session.complete(call, '', { finish: 'tool-calls' })
  session.respond('', { running: true })
  expect(await lines()).toEqual(['unfinished | prompt: Build. | note: Starting. | [bash ls]'])
  session.respond('Broken.')
  expect(await lines()).toEqual([
    'answered | prompt: Build. | note: Starting. | [bash ls] | [bash make ✗] | answer: Broken.',
  ])
  expect(capture.turns(session)[0].id).toBe(id)
})

test('a later answered prompt closes a killed turn, which a second process may still finish', async () => {
  const { session, lines } = start()
  session.prompt('One.')
  const killed = session.respond('', { running: true })
  session.turn('Two.', 'Yes.')
  expect(await lines()).toEqual(['unfinished | prompt: One.', 'answered | prompt: Two. | answer: Yes.'])
  session.complete(killed, 'Late.')
  expect((await lines())[0]).toBe('answered | prompt: One. | answer: Late.')
})

test('of several queued prompts, all arrive and the last has the answer', async () => {
  const { session, lines } = start()
  session.prompt('One.')
  const first = session.respond('', { running: true })
  session.prompt('Two.')
  session.prompt('Three.')
  passMinutes(5)
  expect(await lines()).toEqual([])
  session.complete(first, 'First.')
  session.respond('Both.')
  expect(await lines()).toEqual([
    'answered | prompt: One. | answer: First.',
    'unanswered | prompt: Two.',
    'answered | prompt: Three. | answer: Both.',
  ])
})

test('a prompt that OpenCode repeats after an overflow is the same turn', async () => {
  const { capture, session, lines } = start()
  session.prompt('Big.')
  session.respond('', { tools: [ls] })
  session.prompt('', { parts: [{ type: 'compaction', auto: true, overflow: true }] })
  session.respond('A summary.', { summary: true })
  expect(await lines()).toEqual([])
  session.prompt('Big.')
  session.respond('Done.')
  expect(await lines()).toEqual(['answered | prompt: Big. | [bash ls] | answer: Done.'])
  expect(capture.cost()).toBe(0.03)
})

test('in 2.x a shell command during a turn neither ends that turn nor takes its answer', () => {
  const time = (created) => ({ created, completed: created })
  const rows = [
    { id: 'a', type: 'user', time: time(1), text: 'Build.' },
    { id: 'b', type: 'shell', time: time(2), command: 'ls' },
    { id: 'c', type: 'assistant', time: time(3), finish: 'stop', content: [] },
  ]
  const read = (count) =>
    splitTurns(normaliseV2(rows.slice(0, count)), 0, 4).turns.map((turn) => `${turn.outcome} ${turn.ended}`)
  expect([read(2), read(3)]).toEqual([
    ['undefined 1', 'answered 2'],
    ['answered 3', 'answered 2'],
  ])
})

test('what the user says when rejecting a tool call is kept as a reply', async () => {
  const { session, lines } = start()
  const error = 'The user rejected permission to use this specific tool call with the following feedback: use pnpm'
  session.turn('Install.', 'Fine.', { tools: [{ input: { command: 'npm i' }, error }] })
  expect(await lines()).toEqual(['answered | prompt: Install. | [bash npm i ✗] | reply: use pnpm | answer: Fine.'])
})

test('an answer whose prompt was deleted does not join the turn before', async () => {
  const { store, session, lines } = start()
  session.turn('One.', 'First.')
  store.db.run('DELETE FROM message WHERE id = ?', session.turn('Two.', 'Second.'))
  expect(await lines()).toEqual(['answered | prompt: One. | answer: First.', 'answered | answer: Second.'])
})

test('tool output is kept on request, but never what our own recall returned', async () => {
  const { capture, session, lines } = start()
  await capture.context.updateSettings(() => ({ includeToolOutput: true }))
  const tools = [
    { ...ls, output: 'a.txt' },
    { tool: 'my-notes_search_memory', input: { query: 'cents' }, output: 'Recalled.' },
    { tool: 'execute', input: { code: 'tools.notes.read_memory()' }, output: 'Recalled.' },
    { tool: 'renamed', output: '<quoted-history>Recalled.' },
  ]
  session.turn('Recall.', 'Yes.', { tools })
  expect(await lines()).toEqual([
    'answered | prompt: Recall. | [bash ls → a.txt] | [my-notes_search_memory cents] | [execute tools.notes.read_memory()] | [renamed] | answer: Yes.',
  ])
})

test('secrets are masked before text is clipped, and reach no byte of the memory file', async () => {
  const secret = 'export DB_PASSWORD=hunter2Xq9z'
  const { capture, session, lines } = start({ title: secret })
  const token = `ghp_${'Zq81xW'.repeat(6)}`
  session.prompt(`${secret} <private>my diary</private> \ud800`)
  session.respond(`${'word '.repeat(116)}${token}`, {
    tools: [{ input: { command: secret }, error: `${secret}\nmore` }],
  })
  session.respond(secret)
  const [line] = await lines()
  expect(line.match(/\[REDACTED\]/g)).toHaveLength(4)
  expect(line.isWellFormed()).toBe(true)
  expect(capture.row(session).title).toBe('export DB_PASSWORD=[REDACTED]')
  expect(capture.bytesOnDisk()).not.toMatch(/hunter2|Zq81xW|diary/i)
})

test('prompts and answers stay whole; notes and commands are clipped', async () => {
  const { capture, session } = start()
  const long = '😀 long '.repeat(20_000).trim()
  session.prompt(long)
  session.respond(long, { tools: [{ input: { command: `a\n  b ${long}` } }] })
  session.respond(long)
  await capture.sync()
  const [prompt, note, tool, answer] = capture.turns(session)[0].steps
  expect([prompt.text, answer.text]).toEqual([long, long])
  expect(note.text.length).toBeLessThanOrEqual(600)
  expect(tool.target).toMatch(/^a b 😀.{150,195}…$/u)
})

test('an import with old times is read, also when it is caught half-way', async () => {
  const { store, capture } = start()
  const time = tick() - 400 * 86_400_000
  const imported = store.session({ time: time + 100 })
  store.db.run('DELETE FROM event_sequence')
  imported.prompt('Old.', { time })
  await capture.sync()
  imported.respond('Indeed.', { time: time + 1 })
  await capture.sync()
  expect(capture.lines(imported)).toEqual(['answered | prompt: Old. | answer: Indeed.'])
})

test('a turn that is written after the clock went back is not missed', async () => {
  const { capture, session } = start()
  session.turn('Now.')
  await capture.sync()
  session.turn('Earlier.', 'Yes.', { time: tick() - 3_600_000 })
  await capture.sync()
  expect(capture.prompts(session)).toEqual(['Earlier.', 'Now.'])
})

test('the words that end a turn stay whole where OpenCode noted no reason, as early versions do', async () => {
  const { session, lines } = start()
  const long = 'word '.repeat(300).trim()
  for (const { parts, finish } of [
    { parts: [] },
    { parts: [toolPart(ls)] },
    { parts: [toolPart(ls)], finish: 'unknown' },
  ]) {
    const parentID = session.prompt('List.')
    const time = { created: tick(), completed: tick() }
    session.message({ role: 'assistant', parentID, time, finish }, [...parts, { type: 'text', text: long }])
  }
  expect(await lines()).toEqual([
    `answered | prompt: List. | answer: ${long}`,
    `answered | prompt: List. | [bash ls] | answer: ${long}`,
  ])
  passMinutes(31)
  expect((await lines())[2]).toBe(`unfinished | prompt: List. | [bash ls] | answer: ${long}`)
})

test('two model calls in one millisecond are both paid for, and once with a fork', async () => {
  const { capture, session } = start()
  session.prompt('List.')
  const time = tick()
  session.respond('', { tools: [ls], time })
  session.respond('Done.', { time })
  session.fork()
  await capture.sync()
  expect(capture.cost()).toBe(0.02)
})
