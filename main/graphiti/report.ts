import type { BackfillProgress, Counts, DeliveryState, Destination, Ingestion } from '../../shared/api/delivery.ts'
import type { Usage } from '../../shared/api/usage.ts'
import type { Context } from '../engine/context.ts'
import { runningEngine } from '../engine/runs.ts'
import { usedToday } from '../memory/budget.ts'
import { startingNote } from '../memory/notes.ts'
import { backfilledNote } from '../memory/outbox.ts'
import type { Project } from '../memory/projects.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import { priceOf } from '../prices.ts'
import { serverKey } from './address.ts'
import { currentDestination, mayHoldForgotten, type Route, USUAL_PACE_MS } from './destination.ts'

export const CAP_PROBLEM = 'delivery.cap'
export const PARKED_PROBLEM = 'delivery.parked'
export const STALLED_PROBLEM = 'graphiti.stalled'
export const EXTRACTION_PROBLEM = 'graphiti.extraction'
const RECENT_SESSIONS = 10
/** An outbox row's state at `:destination`. */
const STATE = "iif(destination_id = :destination, state, 'queued')"

/** The outbox by state, and how many of its turns a backfill has yet to deliver. */
function waitingIn(memory: Sqlite, { project, connection, target }: Route) {
  const counts = { queued: 0, sent: 0, parked: 0, backfill: 0 }
  const rows = memory.tuples<[state: 'queued' | 'sent' | 'parked', backfill: number, wanted: number, here: number]>(
    `SELECT state, backfill, count(*) FILTER (WHERE wanted >= ?), count(*) FILTER (WHERE state != 'queued' AND destination_id = ?)
     FROM outbox WHERE project_id = ? GROUP BY state, backfill`,
    connection.since,
    target.id,
    project.id,
  )
  for (const [state, backfill, wanted, here] of rows) {
    // A parked turn stays in view after the run that tried it has ended.
    const shown = state === 'parked' ? here : Math.min(here, wanted)
    const queued = Math.max(0, wanted - here)
    counts[state] += shown
    counts.queued += queued
    if (backfill) counts.backfill += queued + (state === 'sent' ? shown : 0)
  }
  return counts
}

export const deliveryReport = (context: Context, projects: Project[]) =>
  context.memory.snapshot(() => report(context, projects))

function report(context: Context, projects: Project[]) {
  const { memory } = context
  const { server, facts, routeOf } = currentDestination(context)
  const routes = projects.map(routeOf)
  const counts = new Map<number, Counts>()
  let backfillLeft = 0
  for (const route of routes) {
    const { queued, sent, parked, backfill } = waitingIn(memory, route)
    const delivered = (state: DeliveryState) =>
      memory.value<number>(
        'SELECT count(*) FROM delivered WHERE destination_id = ? AND project_id = ? AND state = ?',
        route.target.id,
        route.project.id,
        state,
      )!
    counts.set(route.project.id, { queued, sent: sent + delivered('sent'), confirmed: delivered('confirmed'), parked })
    backfillLeft += backfill
  }
  const destination: Destination = {
    server,
    kind: server === 'builtin' ? server : (facts?.kind ?? null),
    confirms:
      facts?.reads !== false &&
      !memory.value(
        `SELECT 1 FROM destination JOIN episode ON destination_id = destination.id
         WHERE server = ? AND state = 'unchecked'`,
        serverKey(server),
      ),
    starting: startingNote.read(memory),
  }
  return {
    destination,
    budget: { used: usedToday(memory, Date.now()), cap: context.config().dailyTokens },
    backfill: backfillLeft ? progress(memory, backfillLeft, facts?.pace) : null,
    recent: recentIngestions(memory, server, routes),
    counts,
  }
}

function progress(memory: Sqlite, left: number, pace?: number | null): BackfillProgress {
  const done = backfilledNote.read(memory) ?? 0
  const turnsAnEpisode = memory.value<number | null>(
    'SELECT avg((SELECT count(*) FROM span WHERE episode_id = id)) FROM (SELECT id FROM episode ORDER BY id DESC LIMIT 50)',
  )
  const seconds = turnsAnEpisode ? ((left / turnsAnEpisode) * (pace ?? USUAL_PACE_MS)) / 1000 : null
  return { done, total: done + left, secondsLeft: seconds && Math.ceil(seconds) }
}

function recentIngestions(memory: Sqlite, server: string, routes: Route[]): Ingestion[] {
  const sent = memory.all<Ingestion>(
    `SELECT session, title, directory, iif(state IN ('sending', 'unchecked'), 'sent', state) AS state, sent_at AS time,
       (SELECT count(*) FROM span WHERE episode_id = episode.id) AS turns
     FROM (SELECT * FROM episode ORDER BY id DESC LIMIT 60) AS episode CROSS JOIN session ON opencode_id = session
     WHERE kind = 'turns' AND sent_at AND destination_id IN (SELECT id FROM destination WHERE server = ?)
     ORDER BY episode.id DESC`,
    serverKey(server),
  )
  const queued = routes.flatMap(({ project, connection }) =>
    connection.connected
      ? memory.all<Ingestion>(
          `SELECT opencode_id AS session, title, directory, 'queued' AS state, max(ended) AS time, count(*) AS turns
           FROM (SELECT turn_id, ended FROM outbox WHERE project_id = ? AND state = 'queued' AND backfill = 0
                 AND wanted >= ? ORDER BY created DESC LIMIT 30)
           CROSS JOIN session_turn USING (turn_id) CROSS JOIN session ON session.id = session_id GROUP BY session.id`,
          project.id,
          connection.since,
        )
      : [],
  )
  const latest = new Map<string, Ingestion>()
  for (const ingestion of [...queued, ...sent])
    if (!latest.has(ingestion.session)) latest.set(ingestion.session, ingestion)
  return [...latest.values()].sort((a, b) => b.time - a.time).slice(0, RECENT_SESSIONS)
}

/** What `sync` waits for, and why waiting longer is useless, if it is. */
export const outstanding = (context: Context, projects: Project[]) =>
  context.memory.snapshot(() => workLeft(context, projects))

function workLeft(context: Context, projects: Project[]) {
  const { memory } = context
  const { server, routeOf } = currentDestination(context)
  const total = { waiting: 0, moving: 0, parked: 0, inFlight: 0, unread: 0 }
  for (const route of projects.map(routeOf)) {
    const { queued, sent, parked } = waitingIn(memory, route)
    const corrections = correctionsDue(memory, route)
    total.waiting += queued + sent + corrections
    total.moving += route.connection.paused ? 0 : queued + sent + corrections
    total.inFlight += sent
    total.parked += parked
    if (server === 'builtin' && route.connection.connected && mayHoldForgotten(memory, route)) total.unread++
  }
  // The built-in server deletes for any project, connected or not.
  const removals =
    total.unread +
    memory.value<number>(
      `SELECT count(*) FROM retraction JOIN destination ON id = destination_id
     WHERE server = ? AND kind = 'builtin' AND reason != 'removed'`,
      server,
    )!
  const capped = memory.value<string>('SELECT message FROM problem WHERE code = ?', CAP_PROBLEM)
  let blocked: string | null = null
  if (server === 'none') blocked = 'No Graphiti server is set, so memory stays on this computer.'
  else if (total.waiting && !total.moving && !removals) blocked = 'Sending is paused.'
  else if (capped && !total.inFlight && !removals && runningEngine(context)) blocked = capped
  return { waiting: total.waiting + removals, parked: total.parked, blocked }
}

function correctionsDue(memory: Sqlite, { project, target }: Route): number {
  return memory.value<number>(
    `SELECT count(*) FROM (
       SELECT session FROM retraction JOIN destination ON id = destination_id
       WHERE destination_id = :destination AND reason = 'undone' AND kind != 'builtin'
       UNION ALL SELECT session FROM episode
       WHERE state IN ('queued', 'sending', 'sent') AND destination_id = :destination AND kind = 'undone'
     ) CROSS JOIN session ON opencode_id = session WHERE project_id = :project`,
    { destination: target.id, project: project.id },
  )!
}

/** The state of each of these turns, or null for one that is neither delivered nor on its way. */
export function turnStates(context: Context, project: Project, turns: { id: number }[]): (DeliveryState | null)[] {
  const { connection, target } = currentDestination(context).routeOf(project)
  return turns.map(
    ({ id }) =>
      context.memory.value<DeliveryState>(
        `SELECT state FROM delivered WHERE turn_id = :id AND destination_id = :destination
         UNION ALL SELECT ${STATE} FROM outbox WHERE turn_id = :id AND (wanted >= :since OR ${STATE} = 'parked')`,
        { id, destination: target.id, since: connection.since },
      ) ?? null,
  )
}

/** What extraction has cost: the server's own counts where it gives them, else our estimate. */
export async function graphitiSpend(
  context: Context,
  range: { since?: number; before?: number; projectIds?: number[] },
): Promise<Usage['graphiti']> {
  const { episodes, input, output, estimated } = context.memory.get<
    Record<'episodes' | 'input' | 'output' | 'estimated', number>
  >(
    `SELECT total(episodes) AS episodes, total(input) AS input, total(output) AS output, total(NOT measured) AS estimated
     FROM spend WHERE time >= :since AND time < :before
       AND (:projects IS NULL OR project_id IN (SELECT value FROM json_each(:projects)))`,
    {
      since: range.since ?? 0,
      before: range.before ?? Number.MAX_SAFE_INTEGER,
      projects: range.projectIds ? JSON.stringify(range.projectIds) : null,
    },
  )!
  const cost = input ? await priceOf(context.memory, context.config().llmModel, { input, output }) : 0
  return { episodes, tokens: input + output, cost, measured: episodes > 0 && !estimated }
}
