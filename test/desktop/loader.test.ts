import * as fc from 'fast-check'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { createLoader } from '../../renderer/api/loader.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

/** A loader on an engine whose answers take `delay()` and hold the version of the data when they were asked. */
function slowEngine(delay) {
  const engine = { version: 0, requests: 0, underWay: 0, mostUnderWay: 0, down: false }
  const loader = createLoader(async (key) => {
    const data = `${key}@${engine.version}`
    engine.requests++
    engine.mostUnderWay = Math.max(engine.mostUnderWay, ++engine.underWay)
    await new Promise((done) => setTimeout(done, delay()))
    engine.underWay--
    if (engine.down) throw new Error('The engine stopped.')
    return data
  })
  return { engine, loader }
}

test('after any typing and changes it shows the newest answer, and never has two requests under way', async () => {
  const event = fc.record({ key: fc.option(fc.constantFrom('a', 'b', 'c')), wait: fc.nat(400), delay: fc.nat(400) })
  await fc.assert(
    fc.asyncProperty(fc.array(event, { maxLength: 30 }), async (events) => {
      let [wanted, delay] = ['a', 0]
      const { engine, loader } = slowEngine(() => delay)
      loader.load(wanted)
      for (const next of events) {
        delay = next.delay
        if (next.key) loader.load((wanted = next.key))
        else {
          engine.version++
          loader.refresh()
        }
        await vi.advanceTimersByTimeAsync(next.wait)
      }
      await vi.runAllTimersAsync()
      expect(loader.answer.get().data).toBe(`${wanted}@${engine.version}`)
      expect(engine.mostUnderWay).toBe(1)
    }),
    { seed: 7, numRuns: 60 },
  )
})

test('a stream of changes keeps the engine busy a fifth of the time, and an equal answer draws nothing', async () => {
  const { engine, loader } = slowEngine(() => 100)
  const drawn = vi.fn()
  loader.answer.subscribe(drawn)
  loader.load('a')
  for (let elapsed = 0; elapsed < 5000; elapsed += 20) {
    loader.refresh()
    await vi.advanceTimersByTimeAsync(20)
  }
  expect(engine.requests).toBeGreaterThanOrEqual(9)
  expect(engine.requests).toBeLessThanOrEqual(11)
  expect(drawn).toHaveBeenCalledOnce()
})

test('a failed refresh keeps what is shown, but a failed new request does not pass it off as its answer', async () => {
  const { engine, loader } = slowEngine(() => 1)
  loader.load('a')
  await vi.runAllTimersAsync()
  engine.down = true
  loader.refresh()
  await vi.runAllTimersAsync()
  expect(loader.answer.get()).toEqual({ key: 'a', data: 'a@0', error: 'The engine stopped.' })
  loader.load('b')
  await vi.runAllTimersAsync()
  expect(loader.answer.get()).toEqual({ key: 'b', error: 'The engine stopped.' })
})
