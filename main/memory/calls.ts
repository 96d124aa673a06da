import type { Spending } from '../opencode/message.ts'
import type { Sqlite } from './sqlite.ts'

export interface ModelCall extends Spending {
  created: number
  turnKey: string
  model: string
  duration: number | null
  tools: string[]
}

const CREATED = (session: string) => `(SELECT created FROM session WHERE id = ${session})`

/** A copy of a known call adds nothing. The oldest session that holds a call is the one that paid for it. */
export function saveCalls(memory: Sqlite, sessionRowId: number, calls: ModelCall[]): void {
  for (const call of calls) {
    memory.run(
      `INSERT INTO model_call VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET
         (session_id, input, output, reasoning, cache_read, cache_write, cost, duration, tools) = (
           excluded.session_id, excluded.input, excluded.output, excluded.reasoning, excluded.cache_read,
           excluded.cache_write, excluded.cost, excluded.duration, excluded.tools)
       WHERE ${CREATED('excluded.session_id')} < ${CREATED('model_call.session_id')}
         OR (duration IS NULL AND excluded.duration IS NOT NULL)`,
      call.created,
      call.turnKey,
      sessionRowId,
      call.model,
      call.input,
      call.output,
      call.reasoning,
      call.cacheRead,
      call.cacheWrite,
      call.cost,
      call.duration,
      call.tools.length ? JSON.stringify(call.tools) : null,
    )
  }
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
