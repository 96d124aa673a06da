import type { Context } from '../../engine/context.ts'
import {
  coverageOf,
  episodeById,
  type EpisodeRecord,
  freeTime,
  inTurnOrder,
  type NewEpisode,
  turnsOfEpisode,
} from '../../memory/episodes.ts'
import { dropEpisode, settleTurn } from '../../memory/outbox.ts'
import type { Route } from '../destination.ts'
import { bodyOf } from '../episode-text.ts'
import { MOST_TURNS } from '../packing.ts'
import { partsOf, planEpisodes, sessionFacts } from '../plan.ts'
import { HOLDER } from '../queue.ts'

export interface WaitingTurn {
  route: Route
  id: number
  created: number
  ended: number
  backfill: number
}

/** An episode that is ready to go. It has a record only if it was tried before. */
export interface Outgoing {
  route: Route
  episode: NewEpisode | EpisodeRecord
  body: string
  backfill: boolean
}

const QUEUED = `outbox.project_id = :project AND state = 'queued' AND wanted >= :since AND outbox.created > :forgottenAt`
/** The newest turn of its session, and still within the time that is left for an undo. */
const HELD = `abs(:now - outbox.ended) < :hold AND NOT EXISTS (
  SELECT 1 FROM session_turn AS own JOIN session_turn AS other USING (session_id) JOIN turn AS later ON later.id = other.turn_id
  WHERE own.turn_id = outbox.turn_id AND later.created > outbox.created)`
/** Whether one of an episode's turns was reingested while the episode was on its way. */
const SUPERSEDED = `SELECT 1 FROM turn_span JOIN outbox USING (turn_id) WHERE episode_id = ? AND outbox.revision > turn_span.revision`

function termsOf({ project, connection: { since, forgottenAt, holdSeconds } }: Route, now: number) {
  return { project: project.id, since, forgottenAt, hold: holdSeconds * 1000, now }
}

/** Live turns first, then the oldest. A backfill keeps to the destination `preferred` while that has any left. */
export function nextTurn(
  { memory }: Context,
  routes: Route[],
  now: number,
  preferred?: number,
): WaitingTurn | undefined {
  for (const backfill of [0, 1]) {
    const firsts = routes.flatMap((route) => {
      const first = memory.get<Omit<WaitingTurn, 'route'>>(
        `SELECT turn_id AS id, created, ended, backfill FROM outbox
         WHERE ${QUEUED} AND backfill = :backfill AND NOT (${HELD}) ORDER BY created LIMIT 1`,
        { ...termsOf(route, now), backfill },
      )
      return first ? [{ ...first, route }] : []
    })
    const elsewhere = (turn: WaitingTurn) => Number(backfill && turn.route.target.id !== preferred)
    if (firsts.length) return firsts.sort((a, b) => elsewhere(a) - elsewhere(b) || a.created - b.created)[0]
  }
}

/** Milliseconds until a held turn may go. */
export function holdLeft({ memory }: Context, routes: Route[], now: number): number {
  const sql = `SELECT min(ended) + :hold - :now FROM outbox WHERE ${QUEUED} AND ${HELD}`
  const holding = routes.filter(({ connection }) => connection.holdSeconds)
  return Math.min(...holding.map((route) => memory.value<number | null>(sql, termsOf(route, now)) ?? Infinity))
}

/** The next episode of a turn, shared with its session's other waiting turns. Null if the turn needs none after all. */
export function prepare(context: Context, waiting: WaitingTurn, now: number): Outgoing | null {
  const { memory } = context
  const { route } = waiting
  const { forgottenSessions, includeToolOutput: toolOutput } = context.config()
  const forgotten = JSON.stringify(forgottenSessions)
  const { holder, ...turn } = memory.get<{ holder: number | null; id: number; key: string; stepCount: number }>(
    `SELECT (${HOLDER}) AS holder, id, key, step_count AS stepCount FROM turn WHERE id = :id`,
    { id: waiting.id, forgotten },
  )!
  if (!holder) {
    memory.run('DELETE FROM outbox WHERE turn_id = ?', turn.id)
    return null
  }
  const session = sessionFacts(memory, holder)
  const sendable = memory.all<{ id: number; key: string; backfill: number }>(
    `SELECT turn.id, key, backfill FROM session_turn AS held CROSS JOIN outbox USING (turn_id) CROSS JOIN turn ON turn.id = held.turn_id
     WHERE held.session_id = :holder AND ${QUEUED} AND NOT (${HELD}) AND (${HOLDER}) = :holder`,
    { ...termsOf(route, now), holder, forgotten },
  )
  const outgoing = { route, backfill: Boolean(waiting.backfill) }
  const { episodes, missing } = coverageOf(memory, route.target.id, turn)

  const lost = episodes.find(({ state }) => state === 'queued')
  if (lost) {
    const episode = episodeById(memory, lost.id)!
    const turnIds = turnsOfEpisode(memory, lost.id)
    const unchanged =
      episode.session === session.id &&
      episode.toolOutput === toolOutput &&
      turnIds.length === episode.spans.length &&
      turnIds.every((id) => sendable.some((other) => other.id === id)) &&
      !memory.value(SUPERSEDED, lost.id)
    if (unchanged) return { ...outgoing, episode, body: bodyOf(episode.head, partsOf(memory, episode), toolOutput) }
    dropEpisode(memory, lost.id)
    return null
  }
  if (!missing.length) {
    settleTurn(memory, route.target.id, turn.id)
    return null
  }

  const together = sendable.filter(({ backfill }) => backfill === waiting.backfill).sort(inTurnOrder)
  const [packed] = planEpisodes(
    context,
    route.target.id,
    session,
    together.slice(0, MOST_TURNS).map(({ id }) => id),
  )
  const { head, parts } = packed!
  const time = freeTime(memory, Math.min(parts[0]!.turn.created, now))
  const spans = parts.map(({ span }) => span)
  const episode: NewEpisode = { kind: 'turns', session: session.id, spans, head, toolOutput, time, losses: 0 }
  return { ...outgoing, episode, body: bodyOf(head, parts, toolOutput) }
}
