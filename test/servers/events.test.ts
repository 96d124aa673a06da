import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Agenda } from '../../main/opencode/server/agenda.ts'
import { backoff } from '../../main/opencode/server/backoff.ts'
import { hintOf } from '../../main/opencode/server/events.ts'

const SEEDED = { seed: 7, numRuns: 300 }

test('any JSON is a hint about a named session, or nothing', () => {
  const junk = fc.jsonValue({ maxDepth: 2 })
  const fields = fc.record({ sessionID: junk, info: junk, part: junk, status: junk }, { requiredKeys: [] })
  const type = fc.constantFrom('session.status', 'message.updated', 'session.idle', 'constructor')
  const event = fc.oneof(junk, fc.record({ type, properties: fields }), fc.record({ type, data: junk }))
  void fc.assert(
    fc.property(event, (payload) => {
      const hint = hintOf(JSON.stringify({ payload }))
      expect(typeof (hint?.session ?? '')).toBe('string')
    }),
    SEEDED,
  )
})

test('whatever the order of events, a session is read after its last idle or finished answer', () => {
  const hint = fc.record({
    session: fc.constantFrom('a', 'b'),
    kind: fc.constantFrom('busy', 'idle', 'finished', 'changed', 'writing', 'deleted'),
  })
  void fc.assert(
    fc.property(fc.array(fc.tuple(hint, fc.nat(200))), (heard) => {
      const agenda = new Agenda()
      const unread = new Set()
      let now = 0
      const readDue = () => {
        for (let session; (session = agenda.take(now));) unread.delete(session)
      }
      for (const [each, gap] of heard) {
        agenda.hear(each, now)
        if (['idle', 'finished', 'deleted'].includes(each.kind)) unread.add(each.session)
        now += gap
        readDue()
      }
      now += 100
      readDue()
      expect([unread.size, agenda.next]).toEqual([0, Infinity])
    }),
    SEEDED,
  )
})

test('a fork is not read while its rows are still being written', () => {
  const agenda = new Agenda()
  agenda.hear({ session: 'fork', kind: 'changed' }, 0)
  agenda.hear({ session: 'fork', kind: 'writing' }, 90)
  expect([agenda.take(150), agenda.take(190)]).toEqual([undefined, 'fork'])
})

test('the wait doubles up to its ceiling, and varies', () => {
  void fc.assert(
    fc.property(fc.integer({ min: 1, max: 5000 }), (failures) => {
      const ceiling = Math.min(30_000, 250 * 2 ** (failures - 1))
      const waits = Array.from({ length: 3 }, () => backoff(failures, 250, 30_000))
      expect(waits.filter((wait) => wait < ceiling / 2 || wait > ceiling)).toEqual([])
      expect(new Set(waits).size).toBeGreaterThan(1)
    }),
    SEEDED,
  )
})
