import { expect, test } from 'vitest'
import { alertTracker, LASTING_MS } from '../../main/desktop/alerts.ts'
import { drawGlyph } from '../../main/desktop/tray-glyph.ts'
import { blockedStatus, summarize } from '../../shared/status.ts'

const problem = (severity, since = 0) => ({ code: `graphiti.${severity}`, severity, message: 'Quoted text.', since })
const facts = ({ totals = {}, project = {}, ...rest } = {}) => {
  const blank = blockedStatus(problem('attention'))
  return {
    ...blank,
    running: true,
    problems: [],
    destination: { ...blank.destination, server: 'http://graphiti' },
    totals: { ...blank.totals, ...totals },
    projects: [{ connection: 'connected', ...totals, ...project }],
    ...rest,
  }
}

test.each([
  ['idle', {}],
  ['idle', { problems: [problem('notice')] }],
  ['idle', { totals: { sent: 3 }, destination: { confirms: false } }],
  ['idle', { totals: { queued: 3 }, destination: { server: 'none' } }],
  ['working', { totals: { sent: 1 } }],
  ['working', { indexing: { done: 1, total: 9 } }],
  ['offline', { totals: { queued: 1 }, running: false }],
  ['offline', { totals: { queued: 1 }, problems: [problem('offline')] }],
  ['paused', { totals: { queued: 1 }, project: { paused: true } }],
  ['paused', { paused: true, problems: [problem('offline')] }],
  ['attention', { paused: true, problems: [problem('offline'), problem('attention')] }],
])('the state is %s for %j', (state, given) => {
  expect(summarize(facts(given)).state).toBe(state)
})

test('each state has its own shape, without colour, at the smallest size', () => {
  const palette = { ink: [0, 0, 0], alert: [0, 0, 0], outline: false }
  const glyphs = ['idle', 'working', 'paused', 'offline', 'attention'].map((state) => drawGlyph(state, 16, palette))
  for (const [at, glyph] of glyphs.entries()) {
    for (const other of glyphs.slice(at + 1)) {
      expect(glyph.filter((alpha, pixel) => Math.abs(alpha - other[pixel]) > 100).length).toBeGreaterThan(15)
    }
  }
})

test('a problem is announced once, when it has lasted, in fixed words, and not again after a restart', () => {
  const status = facts({ problems: [problem('offline', 1000), problem('notice')] })
  const track = alertTracker(0)
  expect(track(status, 2000)).toEqual({ alerts: [], nextDue: 1000 + LASTING_MS })
  expect(track(status, 1000 + LASTING_MS).alerts).toEqual([expect.not.stringContaining('Quoted')])
  expect(track(status, 9 * LASTING_MS)).toEqual({ alerts: [], nextDue: null })
  expect(alertTracker(9 * LASTING_MS)(status, 10 * LASTING_MS).alerts).toEqual([])
})

test('the end of a backfill is announced once', () => {
  const track = alertTracker(0)
  const statuses = [facts(), facts({ backfill: { done: 1, total: 2 } }), facts({ running: false }), facts(), facts()]
  expect(statuses.map((status) => track(status, 0).alerts.length)).toEqual([0, 0, 0, 1, 0])
})
