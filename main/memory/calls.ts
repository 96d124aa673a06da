import type { Spending } from '../opencode/message.ts'
import type { Sqlite } from './sqlite.ts'

export interface ModelCall {
  spending: Spending
  created: number
  turnKey: string
  model: string
  duration: number | null
  tools: string[]
}

/** As JSON. One statement then writes them all, at half the cost of one for each. */
export type PackedCalls = string

export function packCalls(calls: ModelCall[]): PackedCalls {
  return JSON.stringify(
    calls.map(({ created, turnKey, model, duration, tools, spending }) => {
      const { input, output, reasoning, cacheRead, cacheWrite, cost } = spending
      const called = tools.length ? tools : null
      return [created, turnKey, model, input, output, reasoning, cacheRead, cacheWrite, cost, duration, called]
    }),
  )
}

const CREATED = (session: string) => `(SELECT created FROM session WHERE id = ${session})`

/** A copy of a known call adds nothing. The oldest session that holds a call is the one that paid for it. */
export function saveCalls(memory: Sqlite, sessionRowId: number, calls: PackedCalls): void {
  memory.run(
    `INSERT INTO model_call
     SELECT value ->> 0, value ->> 1, ?, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6, value ->> 7,
       value ->> 8, value ->> 9, value ->> 10
     FROM jsonb_each(?) WHERE true
     ON CONFLICT DO UPDATE SET
       (session_id, input, output, reasoning, cache_read, cache_write, cost, duration, tools) = (
         excluded.session_id, excluded.input, excluded.output, excluded.reasoning, excluded.cache_read,
         excluded.cache_write, excluded.cost, excluded.duration, excluded.tools)
     WHERE ${CREATED('excluded.session_id')} < ${CREATED('model_call.session_id')}
       OR (duration IS NULL AND excluded.duration IS NOT NULL)`,
    sessionRowId,
    calls,
  )
}

/** Before a session is purged: the calls of turns that a fork still holds pass to that fork. */
export function handOverCalls(memory: Sqlite, sessionRowId: number): void {
  memory.run(
    `UPDATE model_call SET session_id = heir.session_id
     FROM (SELECT key, min(other.session_id) AS session_id FROM session_turn own
           JOIN turn ON turn.id = own.turn_id
           JOIN session_turn other ON other.turn_id = own.turn_id AND other.session_id != :id
           WHERE own.session_id = :id GROUP BY key) heir
     WHERE model_call.session_id = :id AND turn_key = heir.key`,
    { id: sessionRowId },
  )
}
