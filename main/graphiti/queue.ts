import { count } from '../../shared/format.ts'
import type { Context } from '../engine/context.ts'
import { log } from '../memory/log.ts'
import { dropUnsent, enqueue, settleTurn } from '../memory/outbox.ts'
import type { Project } from '../memory/projects.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import type { StoredTurn } from '../memory/turns.ts'
import { currentDestination, type Route } from './destination.ts'
import { excerptOf } from './episode-text.ts'

/** Under a run, which takes all history, older turns than this count as a backfill. */
const LIVE_MS = 3_600_000
const CLOCK_SLACK_MS = 60_000

const sessionName = (memory: Sqlite, rowId: number) =>
  memory.value<string>('SELECT opencode_id FROM session WHERE id = ?', rowId)!

/** Queues those of a session's new or grown turns that are to be sent. Runs inside capture's transaction. */
export function turnsFinished(context: Context, project: Project, sessionRowId: number, turns: StoredTurn[]): void {
  const { memory } = context
  const { connected, forRun, since } = context.connection(project)
  const now = Date.now()
  let queued = 0
  for (const turn of turns) {
    const redone = recognise(memory, turn)
    // Where the clock has gone back to before the connection, a turn that has just ended is still a later one.
    const isLater = since - now > CLOCK_SLACK_MS && turn.ended <= now + CLOCK_SLACK_MS && now - turn.ended <= LIVE_MS
    if (!connected || (turn.ended < since && !redone && !isLater) || !turn.steps.length) continue
    // A fork's copy of a turn that went to an earlier destination starts no backfill to the present one.
    const known = memory.value(
      `SELECT 1 FROM delivered WHERE turn_id = :id
       UNION ALL SELECT 1 FROM outbox WHERE turn_id = :id AND ended = :ended AND state = 'queued'`,
      { id: turn.id, ended: turn.ended },
    )
    if (known) continue
    const backfill = forRun && !redone && now - turn.ended > LIVE_MS
    enqueue(memory, turn.id, { backfill, wanted: redone || isLater ? Math.max(now, since) : undefined })
    queued++
  }
  if (!queued) return
  const session = sessionName(memory, sessionRowId)
  log(memory, { status: 'queued', projectId: project.id, session, cause: `${count(queued, 'turn')} finished` })
}

/** Matches a turn with episodes that were sent before it had this row. Returns whether it is back after an undo. */
function recognise(memory: Sqlite, turn: StoredTurn): boolean {
  const destinations = memory.tuples<[id: number, corrected: number]>(
    `SELECT destination_id, max(kind = 'undone') FROM turn_span WHERE turn_id = :id GROUP BY 1
     UNION ALL SELECT destination_id, 1 FROM retraction WHERE key = :key AND reason IN ('undone', 'removed')`,
    { id: turn.id, key: turn.key },
  )
  if (!destinations.length) return false
  memory.run("DELETE FROM retraction WHERE key = ? AND reason IN ('undone', 'removed')", turn.key)
  // A turn in the outbox is settled by the delivery loop, which knows where it is going.
  if (!memory.value('SELECT 1 FROM outbox WHERE turn_id = ?', turn.id)) {
    for (const [id] of destinations) settleTurn(memory, id, turn.id)
  }
  return destinations.some(([, corrected]) => corrected)
}

/** Call before the rows go. A turn that another session still holds stays as it is. */
export function turnsLeaving(
  context: Context,
  project: Project,
  sessionRowId: number,
  turns: StoredTurn[],
  reason: 'undone' | 'forgotten' | 'excluded',
): void {
  const { memory } = context
  const session = sessionName(memory, sessionRowId)
  let withdrawn = 0
  for (const turn of turns) {
    if (memory.value('SELECT 1 FROM session_turn WHERE turn_id = ? AND session_id != ?', turn.id, sessionRowId))
      continue
    dropUnsent(memory, turn.id)
    withdrawn += memory.run('DELETE FROM outbox WHERE turn_id = ?', turn.id).changes
    if (reason !== 'excluded') retract(memory, turn, session, reason)
  }
  if (!withdrawn) return
  log(memory, { status: 'withdrawn', projectId: project.id, session, cause: `${count(withdrawn, 'turn')} ${reason}` })
}

/** Asks for a turn to be taken back wherever it went, or `only` from one destination. Only an undo means anything to a server that cannot delete. */
export function retract(
  memory: Sqlite,
  turn: StoredTurn,
  session: string,
  reason: 'undone' | 'forgotten' | 'reingested',
  only = 0,
): void {
  memory.run(
    `REPLACE INTO retraction
     SELECT destination_id, key, max(revision), :reason, :session, :excerpt
     FROM turn_span JOIN destination ON destination.id = destination_id
     WHERE turn_id = :id AND turn_span.kind = 'turns' AND (:reason = 'undone' OR destination.kind = 'builtin')
       AND :only IN (0, destination_id)
     GROUP BY destination_id`,
    { id: turn.id, only, reason, session, excerpt: reason === 'undone' ? excerptOf(turn) : '' },
  )
}

/** Nothing more of a deleted session is sent, except turns that a living fork holds too. */
export function sessionDeleted({ memory }: Context, sessionRowId: number): void {
  const orphans = memory.tuples<[turnId: number, projectId: number]>(
    `DELETE FROM outbox WHERE turn_id IN (SELECT turn_id FROM session_turn WHERE session_id = :session)
       AND NOT EXISTS (SELECT 1 FROM session_turn JOIN session ON session.id = session_id
                       WHERE turn_id = outbox.turn_id AND session_id != :session AND NOT deleted)
     RETURNING turn_id, project_id`,
    { session: sessionRowId },
  )
  if (!orphans[0]) return
  for (const [turnId] of orphans) dropUnsent(memory, turnId)
  const cause = `${count(orphans.length, 'turn')} of a session that was deleted in OpenCode`
  log(memory, { status: 'withdrawn', projectId: orphans[0][1], session: sessionName(memory, sessionRowId), cause })
}

/** The turns that a project's destination lacks and that are not on their way, oldest first, each with its session. */
export function turnsLacking(context: Context, route: Route, range: { since?: number; before?: number } = {}) {
  const { project, connection, target } = route
  return context.memory.tuples<[turnId: number, sessionRowId: number]>(
    `SELECT * FROM (
       SELECT turn.id, (${HOLDER}) AS holder FROM turn
       WHERE project_id = :project AND created > :forgottenAt AND created >= :since AND created < :before
         AND NOT EXISTS (SELECT 1 FROM delivered WHERE turn_id = turn.id AND destination_id = :destination)
         AND NOT EXISTS (SELECT 1 FROM outbox WHERE turn_id = turn.id AND wanted >= :connected)
       ORDER BY created
     ) WHERE holder`,
    {
      project: project.id,
      destination: target.id,
      connected: connection.since,
      forgottenAt: connection.forgottenAt,
      forgotten: JSON.stringify(context.config().forgottenSessions),
      since: range.since ?? 0,
      before: range.before ?? Number.MAX_SAFE_INTEGER,
    },
  )
}

/** The session in whose name `turn` is sent: the oldest that holds it and may be sent. It takes `:forgotten`. */
export const HOLDER = `SELECT session.id FROM session_turn JOIN session ON session.id = session_id
  WHERE turn_id = turn.id AND NOT deleted AND parent IS NULL
    AND opencode_id NOT IN (SELECT value FROM json_each(:forgotten))
  ORDER BY session.created, session.id LIMIT 1`

export function queueBackfill(memory: Sqlite, project: Project, turns: [number, number][], wanted?: number): void {
  const bySession = new Map<number, number>()
  for (const [turnId, sessionRowId] of turns) {
    enqueue(memory, turnId, { backfill: true, wanted })
    bySession.set(sessionRowId, (bySession.get(sessionRowId) ?? 0) + 1)
  }
  for (const [rowId, amount] of bySession) {
    const cause = `${count(amount, 'turn')} of a backfill`
    log(memory, { status: 'queued', projectId: project.id, session: sessionName(memory, rowId), cause })
  }
}

/** Queues all that the destination lacks of a project that a run connects. It stays wanted only while a run does. */
export function queueHistory(context: Context, project: Project): void {
  const route = currentDestination(context).routeOf(project)
  if (!route.connection.connected) return
  context.memory.transaction(() => queueBackfill(context.memory, project, turnsLacking(context, route)))
}
