import { calcPrice } from '@pydantic/genai-prices'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { priceOf, priceOfCall, ratesOf } from '../../main/prices.ts'
import { cliJson, runCli } from '../support/cli.ts'
import { recordedStore } from '../support/store.ts'
import { testContext } from '../support/context.ts'
import { testHome } from '../support/home.ts'
import { testHistory } from './history.ts'

const SONNET = 'anthropic/claude-sonnet-4-5'
const at = Date.parse
const byKey = (usage, field) => Object.fromEntries(usage.rows.map((row) => [row.key, row[field]]))

describe('what counts', () => {
  test('a $1 session that is forked three times, with $0.10 added, cost $1.10', async () => {
    const { store, call } = testHistory()
    const source = store.session()
    source.turn('Build it', 'Built', { cost: 1 })
    source.fork()
    const fork = source.fork().fork()
    fork.turn('Polish it', 'Polished', { cost: 0.1 })
    const usage = await call('usage', { by: 'session' })
    expect(usage.totals).toMatchObject({ cost: 1.1, calls: 2, tokens: { input: 200 } })
    expect(byKey(usage, 'cost')).toEqual({ [source.id]: 1, [fork.id]: 0.1 })
  })

  test('undone and subagent calls were paid for', async () => {
    const { store, call } = testHistory()
    const session = store.session()
    session.turn('One', 'Done', { cost: 1 })
    await call('usage', {})
    session.undo()
    session.turn('Two', 'Done', { cost: 2 })
    store.session({ parent: session.id }).turn('Look', 'Seen', { cost: 4 })
    expect((await call('usage', {})).totals.cost).toBe(7)
    expect((await call('usage', { subagent: false })).totals.cost).toBe(3)
  })

  test('a store that 2.x has migrated counts the copied calls once', async () => {
    const totals = async (version, before) => {
      const home = testHome()
      recordedStore(home, version)
      return (await testContext(home).call('usage', { by: 'hour', before })).totals
    }
    const home = testHome()
    recordedStore(home)
    const { context, call } = testContext(home)
    const original = (await call('usage', {})).totals
    const end = context.memory.value('SELECT max(created) + 1 FROM model_call')
    expect(original.calls).toBeGreaterThan(20)
    expect(await totals('1.19.5-then-2.2.5', end)).toMatchObject({ cost: original.cost })
  })

  test('saved day sums follow a late call, and an exclusion', async () => {
    const { store, context, call } = testHistory()
    const time = at('2026-03-01T10:00Z')
    store.session({ directory: '/code/a' }).turn('One', 'Done', { time, cost: 1 })
    expect((await call('usage', {})).totals.cost).toBe(1)
    expect(context.memory.value('SELECT count(*) FROM usage_day')).toBe(1)
    store.session({ directory: '/code/b' }).turn('Two', 'Done', { time: time + 100, cost: 2 })
    expect(byKey(await call('usage', { by: 'project' }), 'cost')).toEqual({ '/code/a': 1, '/code/b': 2 })
    await call('exclude', { directory: '/code/a' })
    expect((await call('usage', {})).totals.cost).toBe(2)
  })

  test('any period adds up exactly its calls, whatever was saved before', async () => {
    const { store, call } = testHistory()
    const start = at('2026-05-01T00:00Z')
    const times = Array.from({ length: 60 }, (_, index) => start + index * 7_200_000 + (index % 2) * 1234)
    const session = store.session()
    for (const time of times) session.turn(`At ${time}`, 'Done', { time: time - 2, cost: 1 })
    const edge = fc.oneof(fc.constantFrom(...times), fc.integer({ min: start - 1e8, max: start + 6e8 }))
    await fc.assert(
      fc.asyncProperty(edge, edge, async (one, other) => {
        const [since, before] = [Math.min(one, other), Math.max(one, other) + 1]
        const { totals } = await call('usage', { since, before })
        expect(totals.cost).toBe(times.filter((time) => time >= since && time < before).length)
      }),
      { seed: 3 },
    )
  })

  test('by tool counts tool calls, and shares each model call among its tools', async () => {
    const { store, call } = testHistory()
    const session = store.session()
    session.prompt('Go')
    session.respond('', { cost: 3, tools: [{ tool: 'read' }, { tool: 'read' }, { tool: 'bash' }] })
    session.respond('Done', { cost: 1 })
    const usage = await call('usage', { by: 'tool' })
    expect(usage.rows).toMatchObject([
      { key: 'read', calls: 2, cost: 2 },
      { key: 'bash', calls: 1, cost: 1 },
    ])
    expect(usage.totals.cost).toBe(4)
  })
})

describe('time zones', () => {
  test.for([
    ['Asia/Kolkata', 'day', ['2026-03-01T18:29Z', '2026-03-01T18:31Z'], { '2026-03-01': 1, '2026-03-02': 1 }],
    ['Asia/Kathmandu', 'hour', ['2026-03-01T10:14Z', '2026-03-01T10:16Z'], { '2026-03-01 15': 1, '2026-03-01 16': 1 }],
    [
      'America/New_York',
      'hour',
      ['2026-03-08T06:59Z', '2026-03-08T07:00Z'],
      { '2026-03-08 01': 1, '2026-03-08 03': 1 },
    ],
    ['America/New_York', 'day', ['2026-11-01T04:00Z', '2026-11-02T04:59Z'], { '2026-11-01': 2 }],
    ['Pacific/Auckland', 'weekhour', ['2026-07-04T12:30Z'], { '0 0': 1 }],
  ])('%s by %s', async ([TZ, by, times, calls]) => {
    const { home, store, call } = testHistory()
    for (const time of times) store.session().turn(time, 'Done', { time: at(time) })
    // The sums are saved in one zone and read in another.
    await call('usage', {})
    expect(byKey(await cliJson(home, ['usage', '--by', by], { env: { TZ } }), 'calls')).toEqual(calls)
  })
})

describe('the estimate', () => {
  test('prices the cache and reasoning, and picks the tier for each call', async () => {
    const { store, call } = testHistory()
    const session = store.session()
    const short = { input: 100_000, output: 1000, reasoning: 1000, cache: { read: 50_000, write: 10_000 } }
    const time = at('2026-01-05T10:00Z')
    for (const step of [0, 10])
      session.turn(`Short ${step}`, 'Done', { model: SONNET, tokens: short, time: time + step })
    expect((await call('usage', {})).totals.estimate).toBeCloseTo(2 * (0.3 + 0.03 + 0.015 + 0.0375), 8)
    const long = { input: 100_000, output: 0, cache: { read: 200_000, write: 0 } }
    session.turn('Long', 'Done', { model: SONNET, tokens: long, time: time + 20 })
    expect((await call('usage', {})).totals.estimate).toBeCloseTo(0.765 + 0.6 + 0.12, 8)
  })

  test('a model with no price is unpriced, never $0', async () => {
    const { home, store, call } = testHistory()
    store.session().turn('Local', 'Done', { model: 'ollama/qwen3:8b', cost: 0 })
    store.session().turn('Subscribed', 'Done', { model: 'github-copilot/claude-sonnet-4.5', cost: 0 })
    const usage = await call('usage', { by: 'model' })
    expect(byKey(usage, 'estimate')).toEqual({ 'ollama/qwen3:8b': null, 'github-copilot/claude-sonnet-4.5': 0.00045 })
    expect(usage.totals.unpriced).toEqual(['ollama/qwen3:8b'])
    const { stdout } = await runCli(home, ['usage', '--by', 'model'])
    expect(stdout).toMatch(/^ollama\/qwen3:8b .* unpriced$/m)
    expect(stdout).toMatch(/^Total .*\$0\.000\d\+$/m)
  })

  test('equals the price library for any call, at any time', async () => {
    const { memory } = testHistory().context
    const models = [SONNET, 'openai/gpt-5', 'openai/o3', 'deepseek/deepseek-chat', 'google/gemini-2.5-pro']
    await ratesOf(memory, models)
    const saved = await ratesOf(memory, models)
    const amount = fc.nat(150_000)
    const tokens = fc.record({
      input: amount,
      output: amount,
      reasoning: amount,
      cacheRead: amount,
      cacheWrite: amount,
    })
    const time = fc.integer({ min: at('2025-01-01'), max: at('2027-01-01') })
    await fc.assert(
      fc.property(fc.constantFrom(...models), tokens, time, (model, used, when) => {
        const [providerId, name] = model.split('/')
        const usage = {
          input_tokens: used.input + used.cacheRead + used.cacheWrite,
          cache_read_tokens: used.cacheRead,
          cache_write_tokens: used.cacheWrite,
          output_tokens: used.output + used.reasoning,
        }
        const expected = calcPrice(usage, name, { providerId, timestamp: new Date(when) }).total_price
        expect(priceOfCall(saved.get(model), used, when)).toBeCloseTo(expected, 9)
      }),
      { seed: 4, numRuns: 500 },
    )
  })

  test('a sum of many calls stays in the lowest tier', async () => {
    const { memory } = testHistory().context
    expect(await priceOf(memory, 'claude-sonnet-4-5', { input: 10_000_000 })).toBe(30)
    expect(await priceOf(memory, 'no-such-model', { input: 1 })).toBeNull()
  })
})
