import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { isMarker, nameEpisode, nameMarker, parseEpisode, STEP } from '../../main/graphiti/episode-name.ts'
import { bodyOf, headOf } from '../../main/graphiti/episode-text.ts'
import { pack } from '../../main/graphiti/packing.ts'

const SEEDED = { seed: 7, numRuns: 150 }
const session = { id: 'ses_1', title: 'Fix the\ncart', directory: '/code/shop' }
const turnOf = (steps, created = Date.UTC(2027, 0, 2, 14), outcome = 'answered') => ({
  key: `${created}-abcdef`,
  created,
  ended: created,
  model: 'p/m',
  outcome,
  steps,
})
const whole = (turn) => ({ turn, span: { key: turn.key, revision: 0, start: 0, end: turn.steps.length * STEP } })
const packed = (turns, toolOutput = false, facts = session) =>
  [...pack(turns.map(whole), { headOf: (first) => headOf(facts, first), toolOutput })].map((episode) => ({
    ...episode,
    body: bodyOf(episode.head, episode.parts, toolOutput),
  }))
const prompt = (text) => ({ kind: 'prompt', text })
const tool = (tool, target, more = {}) => ({ kind: 'tool', tool, target, ...more })

describe('the text', () => {
  test('has a head, speakers, one line a tool call, and reads folded', () => {
    const steps = [
      prompt('Why is the total wrong?'),
      tool('read', 'a.ts'),
      tool('read', 'b.ts'),
      tool('read', 'a.ts'),
      tool('grep', 'total'),
      tool('read', 'gone.ts', { outcome: 'File not found' }),
      tool('bash', 'npm test', { outcome: 'exit 1', output: 'long output' }),
      tool('task', 'Find callers', { output: 'Only the checkout calls it.' }),
      { kind: 'answer', text: 'It rounds twice.' },
    ]
    const later = turnOf([prompt('Revert it')], Date.UTC(2027, 0, 5), 'aborted')
    expect(packed([turnOf(steps), later]).map(({ body }) => body.split('\n'))).toEqual([
      [
        'Session: Fix the cart (ses_1)',
        'Project: /code/shop',
        'Time: 2027-01-02T14:00:00Z',
        'Model: p/m',
        '',
        'user: Why is the total wrong?',
        'tool: read a.ts, b.ts, grep total',
        'tool: read gone.ts → File not found',
        'tool: bash npm test → exit 1',
        'tool: task Find callers',
        'Only the checkout calls it.',
        'assistant: It rounds twice.',
        '',
        'Time: 2027-01-05T00:00:00Z',
        'user: Revert it',
        '(The user stopped this turn.)',
      ],
    ])
    expect(packed([turnOf(steps)], true)[0].body).toContain('exit 1\nlong output')
  })

  test('a long prompt is cut between paragraphs', () => {
    const paragraphs = Array.from({ length: 40 }, (_, at) => `(${at}) ${'word '.repeat(100)}end.`)
    const bodies = packed([turnOf([prompt(paragraphs.join('\n\n'))])]).map(({ body }) => body)
    expect(bodies).toHaveLength(3)
    for (const paragraph of paragraphs) expect(bodies.filter((body) => body.includes(paragraph))).toHaveLength(1)
  })

  test('any turns fit in 8 KB, well-formed, with nothing dropped or repeated', async () => {
    const unit = fc.constantFrom('a', 'word ', '\n\n', '\r\n', '😀', '项目', '\ud83d', 'é')
    const text = fc
      .array(fc.tuple(unit, fc.nat(2500)), { maxLength: 4 })
      .map((runs) => runs.map(([each, n]) => each.repeat(n)).join(''))
    const step = fc.record({ kind: fc.constantFrom('prompt', 'answer'), text })
    const property = fc.property(
      fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 }),
      text,
      (all, title) => {
        const episodes = packed(
          all.map((steps, at) => turnOf(steps, 1000 + at)),
          false,
          { id: 'ses_1', title, directory: title },
        )
        for (const { body, bytes } of episodes) {
          expect(Buffer.byteLength(body)).toBe(bytes)
          expect(bytes).toBeLessThanOrEqual(8000)
          expect(body.isWellFormed()).toBe(true)
        }
        const sent = episodes
          .map(({ head, body }) => body.slice(head.length + 1).replace(/^\n\w+ \(continued\): /, ''))
          .join('')
        const said = all
          .flat()
          .map(({ kind, text }) => `\n${kind === 'prompt' ? 'user' : 'assistant'}: ${text.toWellFormed()}`)
        expect(sent.replaceAll(/(?<!\n)\n+(user|assistant): /g, '|')).toBe(
          said.join('').replaceAll(/(?<!\n)\n+(user|assistant): /g, '|'),
        )
        for (const line of said.filter((each) => Buffer.byteLength(each) < 6000)) {
          expect(episodes.some(({ body }) => body.includes(line))).toBe(true)
        }
      },
    )
    await fc.assert(property, SEEDED)
  })
})

describe('names', () => {
  test('keep their format, since they stay in graphs', () => {
    const spans = [
      { key: '1798898400000-a1b2c3', revision: 0, start: 3 * STEP + 7500, end: 5 * STEP },
      { key: '1798898460000-00ff00', revision: 2, start: 0, end: 2 * STEP },
    ]
    expect(nameEpisode({ kind: 'turns', session: 'ses_1', spans })).toMatchInlineSnapshot(`
      {
        "description": "opencode-memory/1 turns 1798898400000-a1b2c3:3.7500-5 1798898460000-00ff00:0-2r2",
        "name": "ses_1 1798898400000-a1b2c3 6c84b3bd",
      }
    `)
  })

  test('are read back to the same keys', async () => {
    const place = fc.tuple(fc.nat(9999), fc.nat(1e8)).map(([step, offset]) => step * STEP + offset)
    const key = fc.stringMatching(/^[1-9]\d{0,12}-[0-9a-f]{6}$/)
    const spans = fc.array(fc.record({ key, revision: fc.nat(99), start: place, end: place }), { minLength: 1 })
    const keys = fc.record({ kind: fc.constantFrom('turns', 'undone'), session: fc.string({ minLength: 1 }), spans })
    await fc.assert(
      fc.property(keys, (each) => {
        expect(parseEpisode(nameEpisode(each))).toEqual(each)
      }),
      SEEDED,
    )
  })

  test("markers and other people's episodes are not taken for turns", () => {
    const name = 'ses_1 1-abcdef 00000000'
    expect(isMarker(nameMarker('1').name)).toBe(true)
    expect(parseEpisode(nameMarker('1'))).toBeNull()
    for (const description of [
      '',
      'meeting notes',
      'opencode-memory/1 turns',
      'opencode-memory/1 turns 1-abcdef:x',
      'opencode-memory/2 turns 1-abcdef:0-1',
    ]) {
      expect(parseEpisode({ name, description })).toBeNull()
    }
  })
})
