import { type EpisodeKeys, nameEpisode, type Span, STEP } from '../graphiti/episode-name.ts'
import type { Sqlite } from './sqlite.ts'

/**
 * Users see `sending` (recorded, not acknowledged), `sent` (acknowledged) and `unchecked` (acknowledged where reading
 * back is impossible) all as *sent*. `queued` is an episode that has to go again.
 */
export type EpisodeState = 'queued' | 'sending' | 'sent' | 'unchecked' | 'confirmed' | 'parked'

export interface NewEpisode extends EpisodeKeys {
  head: string
  toolOutput: boolean
  time: number
  /** How often it was lost through its own fault, as far as we can tell. */
  losses: number
}

export interface EpisodeRecord extends NewEpisode {
  id: number
  destinationId: number
  name: string
  state: EpisodeState
  sentAt: number
  spendId: number | null
}

/** What a destination has of one turn, or is getting. */
export interface Coverage {
  revision: number
  episodes: { id: number; state: EpisodeState }[]
  /** The parts that no episode holds. */
  missing: Span[]
}

export function addEpisode(memory: Sqlite, destinationId: number, episode: NewEpisode, state: EpisodeState): number {
  const { kind, session, head, toolOutput, time, losses } = episode
  const { lastInsertRowid: id } = memory.run(
    `REPLACE INTO episode (destination_id, name, kind, session, head, tool_output, time, state, losses)
     VALUES (:destinationId, :name, :kind, :session, :head, :toolOutput, :time, :state, :losses)`,
    {
      destinationId,
      name: nameEpisode(episode).name,
      kind,
      session,
      head,
      toolOutput: +toolOutput,
      time,
      state,
      losses,
    },
  )
  for (const { key, revision, start, end } of episode.spans) {
    memory.run('INSERT OR IGNORE INTO span VALUES (?, ?, ?, ?, ?)', id, key, revision, start, end)
  }
  return id
}

export function episodeById(memory: Sqlite, id: number): EpisodeRecord | undefined {
  const row = memory.get<Omit<EpisodeRecord, 'spans'>>(
    `SELECT id, destination_id AS destinationId, name, kind, session, head, tool_output AS toolOutput, time, state,
       losses, sent_at AS sentAt, spend_id AS spendId
     FROM episode WHERE id = ?`,
    id,
  )
  const spans = memory.all<Span>('SELECT key, revision, start, end FROM span WHERE episode_id = ?', id)
  return row && { ...row, toolOutput: Boolean(row.toolOutput), spans: spans.sort(inTurnOrder) }
}

/** The order of an episode's spans, on which its name depends. */
export function inTurnOrder(a: { key: string }, b: { key: string }): number {
  return parseInt(a.key) - parseInt(b.key) || (a.key < b.key ? -1 : 1)
}

/** Episodes that may still be in a server's queue, in the order of sending. */
export function episodesInFlight(memory: Sqlite): EpisodeRecord[] {
  return memory
    .tuples<[number]>("SELECT id FROM episode WHERE state IN ('sending', 'sent') ORDER BY spend_id")
    .map(([id]) => episodeById(memory, id)!)
}

export function turnsOfEpisode(memory: Sqlite, id: number): number[] {
  return memory.tuples<[number]>('SELECT turn_id FROM turn_span WHERE episode_id = ?', id).flat()
}

/** The first millisecond from `time` on that no episode has, as Graphiti orders equal times at random. */
export function freeTime(memory: Sqlite, time: number): number {
  while (memory.value('SELECT 1 FROM episode WHERE time = ?', time)) time++
  return time
}

export function coverageOf(memory: Sqlite, destinationId: number, turn: TurnSize): Coverage {
  const all = memory.all<Span & { id: number; state: EpisodeState; undone: number }>(
    `SELECT episode_id AS id, state, kind = 'undone' AS undone, revision, start, end
     FROM turn_span WHERE turn_id = ? AND destination_id = ? ORDER BY start`,
    turn.id,
    destinationId,
  )
  const wanted = memory.value<number>('SELECT revision FROM outbox WHERE turn_id = ?', turn.id) ?? 0
  const revision = all.reduce((highest, span) => Math.max(highest, span.revision + span.undone), wanted)
  const episodes = all.filter((span) => span.revision === revision && !span.undone)
  const missing: Span[] = []
  const whole = turn.stepCount * STEP
  let covered = 0
  for (const { start, end } of [...episodes, { start: whole, end: whole }]) {
    const upTo = Math.min(start, whole)
    if (upTo > covered) missing.push({ key: turn.key, revision, start: covered, end: upTo })
    covered = Math.max(covered, end)
  }
  return { revision, episodes, missing }
}

export interface TurnSize {
  id: number
  key: string
  stepCount: number
}
