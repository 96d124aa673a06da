import type { DeliveryState } from '../../shared/api/delivery.ts'
import { type Coverage, coverageOf, type EpisodeState, type TurnSize, turnsOfEpisode } from './episodes.ts'
import { note } from './notes.ts'
import type { Sqlite } from './sqlite.ts'

/** How many turns the present backfill has delivered. */
export const backfilledNote = note<number>('backfilled')
/** Counts the user's requests to try the server at once. */
export const retryNote = note<number>('retry')

export const askForRetry = (memory: Sqlite) => retryNote.write(memory, (retryNote.read(memory) ?? 0) + 1)

export interface Wish {
  /** The turn goes only under a connection that began no later than this. Unless given, it is when the turn ended. */
  wanted?: number
  backfill: boolean
  revision?: number
}

export function enqueue(memory: Sqlite, turnId: number, { wanted = 0, backfill, revision = 0 }: Wish): void {
  memory.run(
    `INSERT INTO outbox (turn_id, project_id, created, ended, wanted, backfill, revision)
     SELECT id, project_id, created, ended, iif(:wanted, :wanted, ended), :backfill, :revision FROM turn WHERE id = :turnId
     ON CONFLICT DO UPDATE SET state = 'queued', ended = excluded.ended, wanted = max(wanted, excluded.wanted),
       backfill = excluded.backfill, revision = max(revision, excluded.revision)`,
    { turnId, wanted, backfill: +backfill, revision },
  )
}

function stateOf({ episodes, missing }: Coverage): { state: DeliveryState; delivered: boolean } {
  const any = (...states: EpisodeState[]) => episodes.some(({ state }) => states.includes(state))
  if (missing.length || any('queued')) return { state: 'queued', delivered: false }
  if (any('sending', 'sent')) return { state: 'sent', delivered: false }
  if (any('parked')) return { state: 'parked', delivered: false }
  return { state: any('unchecked') ? 'sent' : 'confirmed', delivered: true }
}

/** Brings a turn's state in line with its episodes at a destination. Every change to an episode ends here. */
export function settleTurn(memory: Sqlite, destinationId: number, turnId: number): void {
  const turn = memory.get<TurnSize & { projectId: number }>(
    'SELECT id, key, project_id AS projectId, step_count AS stepCount FROM turn WHERE id = ?',
    turnId,
  )!
  const { state, delivered } = stateOf(coverageOf(memory, destinationId, turn))
  if (!delivered) {
    memory.run('DELETE FROM delivered WHERE turn_id = ? AND destination_id = ?', turnId, destinationId)
    memory.run('UPDATE outbox SET state = ?, destination_id = ? WHERE turn_id = ?', state, destinationId, turnId)
    return
  }
  memory.run(
    'REPLACE INTO delivered VALUES (?, ?, ?, ?, ?)',
    turnId,
    destinationId,
    turn.projectId,
    state,
    turn.stepCount,
  )
  const [left] = memory.all<{ backfill: number }>('DELETE FROM outbox WHERE turn_id = ? RETURNING backfill', turnId)
  if (left?.backfill) backfilledNote.write(memory, (backfilledNote.read(memory) ?? 0) + 1)
}

export function setEpisodeState(
  memory: Sqlite,
  episode: { id: number; destinationId: number },
  state: EpisodeState,
): void {
  memory.run('UPDATE episode SET state = ? WHERE id = ?', state, episode.id)
  for (const turnId of turnsOfEpisode(memory, episode.id)) settleTurn(memory, episode.destinationId, turnId)
}

export function confirmEpisode(memory: Sqlite, episode: { id: number; destinationId: number }, graphId: string): void {
  memory.run('UPDATE episode SET graph_id = ? WHERE id = ?', graphId, episode.id)
  setEpisodeState(memory, episode, 'confirmed')
}

/** What the episode held is missing again, and is packed anew if it is still wanted. */
export function dropEpisode(memory: Sqlite, id: number): void {
  for (const turnId of turnsOfEpisode(memory, id)) {
    memory.run("UPDATE outbox SET state = 'queued' WHERE turn_id = ?", turnId)
  }
  memory.run('DELETE FROM episode WHERE id = ?', id)
}

/** Drops the episodes that were to carry this turn and never arrived. */
export function dropUnsent(memory: Sqlite, turnId: number): void {
  const unsent = memory.tuples<[number]>(
    "SELECT episode_id FROM turn_span WHERE turn_id = ? AND kind = 'turns' AND state IN ('queued', 'parked')",
    turnId,
  )
  for (const [id] of unsent) dropEpisode(memory, id)
}
