import type { Step, Turn } from '../../shared/turn.ts'
import type { Sqlite } from './sqlite.ts'

export interface StoredTurn extends Turn {
  id: number
}

function select(memory: Sqlite, rest: string, ...values: (string | number)[]): StoredTurn[] {
  return memory
    .all<Omit<StoredTurn, 'steps'> & { steps: string }>(
      `SELECT id, key, created, ended, model, outcome, steps FROM turn ${rest}`,
      ...values,
    )
    .map((row) => ({ ...row, steps: JSON.parse(row.steps) as Step[] }))
}

/** Oldest first. */
export function turnsOfSession(memory: Sqlite, sessionRowId: number): StoredTurn[] {
  return select(memory, 'JOIN session_turn ON turn_id = id WHERE session_id = ? ORDER BY created, id', sessionRowId)
}

const lastAsked = new WeakMap<Sqlite, StoredTurn>()

/** A long turn is asked for once for each of its episodes. Its steps are kept meanwhile, as they are only ever added to. */
export function turnById(memory: Sqlite, id: number): StoredTurn | undefined {
  const last = lastAsked.get(memory)
  const sql = 'SELECT 1 FROM turn WHERE id = ? AND key = ? AND ended = ? AND outcome = ? AND step_count = ?'
  if (last?.id === id && memory.value(sql, id, last.key, last.ended, last.outcome, last.steps.length)) return last
  const [turn] = select(memory, 'WHERE id = ?', id)
  if (turn) lastAsked.set(memory, turn)
  return turn
}

export function turnByKey(memory: Sqlite, projectId: number, key: string): StoredTurn | undefined {
  return select(memory, 'WHERE project_id = ? AND key = ?', projectId, key)[0]
}

/** Adds a turn, or replaces what is stored under its key. */
export function saveTurn(memory: Sqlite, projectId: number, turn: Turn): StoredTurn {
  const id = memory.value<number>(
    `INSERT INTO turn (project_id, key, created, ended, model, outcome, step_count, steps) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET
       ended = excluded.ended, model = excluded.model, outcome = excluded.outcome,
       step_count = excluded.step_count, steps = excluded.steps
     RETURNING id`,
    projectId,
    turn.key,
    turn.created,
    turn.ended,
    turn.model,
    turn.outcome,
    turn.steps.length,
    JSON.stringify(turn.steps),
  )!
  return { ...turn, id }
}
