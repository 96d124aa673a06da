import type { TakeBack } from '../../shared/api/delivery.ts'
import { UserError } from '../../shared/errors.ts'
import { count } from '../../shared/format.ts'
import { saveChoices } from '../engine/connections.ts'
import type { Context } from '../engine/context.ts'
import type { FoundSession } from '../memory/find-session.ts'
import { log } from '../memory/log.ts'
import { askForRetry, dropUnsent, enqueue, setEpisodeState } from '../memory/outbox.ts'
import { clearProblem } from '../memory/problems.ts'
import type { Project } from '../memory/projects.ts'
import { turnsOfSession } from '../memory/turns.ts'
import { serverKey } from './address.ts'
import { currentDestination, likelyKind } from './destination.ts'
import { retract } from './queue.ts'
import { PARKED_PROBLEM } from './report.ts'

const ARRIVED = "turn_span.kind = 'turns' AND state IN ('sending', 'sent', 'unchecked', 'confirmed')"

export function requireConnected(context: Context, project: Project): void {
  if (context.connection(project).connected) return
  throw new UserError(`${project.directory} is not connected, so nothing of it is sent. Connect it first with "add".`)
}

/** Sends a session's turns again under a new revision. The built-in server drops the old episodes first. */
export function reingest(context: Context, project: Project, session: FoundSession, dryRun: boolean): TakeBack {
  const { memory } = context
  const { opencodeId } = session
  if (session.parent)
    throw new UserError(`${opencodeId} is a subagent's session. Its result goes with ${session.parent}.`)
  if (session.deleted) throw new UserError(`${opencodeId} was deleted in OpenCode, so nothing more of it is sent.`)
  const { target, connection } = currentDestination(context).routeOf(project)
  const sql = 'SELECT 1 FROM episode WHERE session = ? AND destination_id = ?'
  // What an earlier run sent can be queued for the next.
  if (connection.excluded || !memory.value(sql, opencodeId, target.id)) requireConnected(context, project)

  return memory.transaction(() => {
    const turns = turnsOfSession(memory, session.id)
    let stored = 0
    for (const turn of turns) {
      const last = memory.value<number | null>(
        `SELECT max(revision) FROM turn_span WHERE turn_id = ? AND destination_id = ? AND ${ARRIVED}`,
        turn.id,
        target.id,
      )
      if (typeof last === 'number') stored++
      if (dryRun) continue
      dropUnsent(memory, turn.id)
      retract(memory, turn, opencodeId, 'reingested', target.id)
      memory.run('DELETE FROM delivered WHERE turn_id = ? AND destination_id = ?', turn.id, target.id)
      enqueue(memory, turn.id, {
        backfill: false,
        wanted: Math.max(Date.now(), connection.connected ? connection.since : 0),
        revision: (last ?? -1) + 1,
      })
    }
    if (!dryRun)
      log(memory, {
        status: 'queued',
        projectId: project.id,
        session: opencodeId,
        cause: `${count(turns.length, 'turn')} to reingest`,
      })

    const again = `Graphiti already has ${count(stored, 'turn')} of it`
    let consequence = 'Graphiti has none of it yet, so nothing is doubled.'
    if (stored && likelyKind(context) === 'builtin')
      consequence = `${again}. Their episodes are replaced, and extraction is paid for again.`
    else if (stored)
      consequence = `${again} and cannot delete reliably: the old episodes stay beside the new ones, and extraction is paid for again.`
    if (!connection.connected) consequence += ' It goes with the next `sync` or `watch` that names its project.'
    return { sessions: 1, turns: turns.length, consequence }
  })
}

/** What forgetting these sessions takes away, and what it leaves. */
function forgetting({ memory }: Context, sessionRowIds: number[]): TakeBack {
  const rows = JSON.stringify(sessionRowIds)
  const theirs = 'SELECT turn_id FROM session_turn WHERE session_id IN (SELECT value FROM json_each(:rows))'
  const shared = `EXISTS (SELECT 1 FROM session_turn WHERE turn_id = turn.id AND session_id NOT IN (SELECT value FROM json_each(:rows)))`
  const [turns, kept] = memory.tuples<[number, number]>(
    `SELECT count(*), total(${shared}) FROM turn WHERE id IN (${theirs})`,
    { rows },
  )[0]!
  const places = memory.all<{ server: string; group: string; kind: string; episodes: number }>(
    `SELECT server, group_id AS "group", destination.kind, count(DISTINCT episode_id) AS episodes
     FROM turn JOIN turn_span ON turn_id = turn.id JOIN destination ON destination.id = destination_id
     WHERE turn.id IN (${theirs}) AND NOT ${shared} AND ${ARRIVED} GROUP BY destination_id`,
    { rows },
  )
  const sentences = places.map(({ server, group, kind, episodes }) =>
    kind === 'builtin'
      ? `The built-in Graphiti deletes ${count(episodes, 'episode')} from ${group}, with the facts that nothing else supports.`
      : `The group ${group} on ${server} keeps ${count(episodes, 'episode')} and the facts drawn from ${episodes === 1 ? 'it' : 'them'}, as that server cannot delete reliably.`,
  )
  if (!places.length) sentences.push('None of it is known to be in Graphiti.')
  if (kept) sentences.push(`A fork keeps ${count(kept, 'turn')} until it is forgotten too.`)
  return {
    sessions: sessionRowIds.length,
    turns: turns - kept,
    pending: places.some(({ kind }) => kind === 'builtin'),
    consequence: [...sentences, "OpenCode's own copy stays."].join(' '),
  }
}

/** The settings remember it, so that it stays forgotten when the memory is rebuilt. Capture does the purging. */
async function purge(context: Context, saving: Promise<void>): Promise<void> {
  await saving
  const { catchUp } = await import('../engine/capture/index.ts')
  await catchUp(context)
}

export async function forgetSession(context: Context, session: FoundSession, dryRun: boolean): Promise<TakeBack> {
  const family = context.memory.tuples<[number, string]>(
    `WITH RECURSIVE family AS (
       SELECT id, opencode_id FROM session WHERE id = ?
       UNION SELECT session.id, session.opencode_id FROM session JOIN family ON parent = family.opencode_id
     ) SELECT * FROM family`,
    session.id,
  )
  const result = forgetting(
    context,
    family.map(([rowId]) => rowId),
  )
  if (dryRun) return result
  const ids = family.map(([, id]) => id)
  await purge(
    context,
    context.updateSettings((saved) => ({ forgottenSessions: [...new Set([...saved.forgottenSessions, ...ids])] })),
  )
  log(context.memory, {
    status: 'withdrawn',
    projectId: session.projectId,
    session: session.opencodeId,
    cause: `Forgotten. ${result.consequence}`,
  })
  return result
}

/** Forgets what the project holds so far. It stays connected, if it was, for turns to come. */
export async function forgetProject(context: Context, project: Project, dryRun: boolean): Promise<TakeBack> {
  const { memory } = context
  const result = forgetting(
    context,
    memory.tuples<[number]>('SELECT id FROM session WHERE project_id = ?', project.id).flat(),
  )
  if (dryRun) return result
  // A clock that was ahead has left turns dated after now.
  const newest = memory.value<number | null>('SELECT max(created) FROM turn WHERE project_id = ?', project.id) ?? 0
  await purge(context, saveChoices(context, [project], { forgottenAt: Math.max(Date.now(), newest) }))
  log(memory, { status: 'withdrawn', projectId: project.id, cause: `Forgotten. ${result.consequence}` })
  return result
}

/** Gives each parked episode one more try, and has a running engine try its server at once. */
export function retryParked(context: Context): number {
  const { memory } = context
  const { server } = currentDestination(context)
  return memory.transaction(() => {
    const parked = memory.all<{
      id: number
      destinationId: number
      name: string
      session: string
      projectId: number | null
    }>(
      `SELECT episode.id, destination_id AS destinationId, name, session, project_id AS projectId
       FROM episode JOIN destination ON destination.id = destination_id LEFT JOIN session ON opencode_id = session
       WHERE state = 'parked' AND server = ?`,
      serverKey(server),
    )
    for (const { name, session, projectId, ...episode } of parked) {
      setEpisodeState(memory, episode, 'queued')
      log(memory, {
        status: 'queued',
        projectId: projectId ?? undefined,
        session,
        episode: name,
        cause: 'Retry requested',
      })
    }
    clearProblem(memory, PARKED_PROBLEM)
    askForRetry(memory)
    return parked.length
  })
}
