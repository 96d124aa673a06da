import { count } from '../../../shared/format.ts'
import { addEpisode, episodeById, freeTime, inTurnOrder, turnsOfEpisode } from '../../memory/episodes.ts'
import { dropEpisode, enqueue, settleTurn } from '../../memory/outbox.ts'
import type { Sqlite } from '../../memory/sqlite.ts'
import type { Route } from '../destination.ts'
import { correctionOf } from '../episode-text.ts'
import { sessionFacts } from '../plan.ts'
import type { Outgoing } from './next.ts'
import { logEpisode, type Shift } from './shift.ts'

interface Retraction {
  destinationId: number
  key: string
  revision: number
  reason: 'undone' | 'forgotten' | 'reingested'
  session: string
  excerpt: string
}

const COLUMNS = 'destination_id AS destinationId, key, revision, reason, session, excerpt'
const CORRECTIONS_AN_EPISODE = 10
const REMOVALS_A_REQUEST = 200

/** What the built-in server is to delete from one group. That needs no connection, and a pause does not stop it. */
export function dueRemovals(memory: Sqlite, server: string): (Retraction & { group: string })[] {
  const due = memory.all<Retraction & { group: string }>(
    `SELECT ${COLUMNS}, group_id AS "group" FROM retraction JOIN destination ON id = destination_id
     WHERE server = ? AND kind = 'builtin' AND reason != 'removed' LIMIT ${REMOVALS_A_REQUEST}`,
    server,
  )
  return due.filter(({ group }) => group === due[0]!.group)
}

/** Deletes the episodes that hold these turns, and queues whatever else they held again. */
export async function removeEpisodes(shift: Shift, due: ReturnType<typeof dueRemovals>): Promise<void> {
  const { memory, client } = shift
  const { destinationId, group } = due[0]!
  const reasons = new Map<number, string>()
  for (const { key, revision, reason } of due) {
    const holding = memory.tuples<[number]>(
      'SELECT id FROM span JOIN episode ON id = episode_id WHERE key = ? AND destination_id = ? AND revision <= ?',
      key,
      destinationId,
      revision,
    )
    for (const [id] of holding) reasons.set(id, reason)
  }
  const episodes = [...reasons.keys()].map((id) => episodeById(memory, id)!)
  // Marked first, so that a turn which is redone during the request, or after a crash in it, is not taken for stored.
  memory.transaction(() => {
    for (const { id, state } of episodes) {
      if (state !== 'confirmed') continue
      memory.run("UPDATE episode SET state = 'sent' WHERE id = ?", id)
      for (const turnId of turnsOfEpisode(memory, id)) sendAnew(shift, destinationId, turnId)
    }
  })
  if (episodes.length)
    await client.remove?.(
      group,
      episodes.map(({ name }) => name),
    )

  memory.transaction(() => {
    for (const episode of episodes) {
      dropEpisode(memory, episode.id)
      logEpisode(memory, episode, 'withdrawn', `Deleted from ${group}, as a turn was ${reasons.get(episode.id)}`)
    }
    for (const { key, revision, reason } of due) {
      const where = 'WHERE destination_id = ? AND key = ? AND revision = ?'
      // The row of an undone turn stays, so that a redo is known for one.
      const sql =
        reason === 'undone'
          ? `UPDATE retraction SET reason = 'removed', excerpt = '' ${where}`
          : `DELETE FROM retraction ${where}`
      memory.run(sql, destinationId, key, revision)
    }
  })
}

function sendAnew({ memory, now }: Shift, destinationId: number, turnId: number): void {
  if (!memory.value('SELECT 1 FROM outbox WHERE turn_id = ?', turnId))
    enqueue(memory, turnId, { backfill: false, wanted: now() })
  settleTurn(memory, destinationId, turnId)
}

/** The next correction for a server that cannot delete. An undone turn that is still on its way waits for its fate. */
export function nextCorrection(memory: Sqlite, routes: Route[], now: number): Outgoing | undefined {
  const any =
    "SELECT 1 FROM retraction WHERE reason != 'removed' UNION ALL SELECT 1 FROM episode WHERE state = 'queued' AND kind = 'undone'"
  for (const route of memory.value(any) ? routes : []) {
    while (writeCorrection(memory, route, now));
    const id = memory.value<number>(
      `SELECT episode.id FROM episode JOIN session ON opencode_id = session
       WHERE state = 'queued' AND destination_id = ? AND kind = 'undone' AND project_id = ?`,
      route.target.id,
      route.project.id,
    )
    const episode = id === undefined ? undefined : episodeById(memory, id)
    if (episode) return { route, episode, body: episode.head, backfill: false }
  }
}

/** Turns some of one session's retractions into an episode. Returns false once there are none. */
function writeCorrection(memory: Sqlite, { target }: Route, now: number): boolean {
  const withEpisode = (states: string) =>
    `EXISTS (SELECT 1 FROM span JOIN episode ON episode.id = episode_id WHERE span.key = retraction.key
     AND span.revision = retraction.revision AND episode.destination_id = retraction.destination_id AND state IN (${states}))`
  const due = memory.all<Retraction & { stored: number }>(
    `SELECT ${COLUMNS}, ${withEpisode("'confirmed', 'unchecked'")} AS stored FROM retraction JOIN destination ON id = destination_id
     WHERE destination_id = ? AND kind != 'builtin' AND NOT ${withEpisode("'sending', 'sent'")}
     ORDER BY session LIMIT ${CORRECTIONS_AN_EPISODE}`,
    target.id,
  )
  if (!due[0]) return false
  const { session } = due[0]
  const own = due.filter((each) => each.session === session).sort(inTurnOrder)
  memory.transaction(() => {
    // A row that is gone by now was redone by another process.
    const taken = own.filter(
      ({ key }) => memory.run('DELETE FROM retraction WHERE destination_id = ? AND key = ?', target.id, key).changes,
    )
    const undone = taken.filter(({ reason, stored }) => reason === 'undone' && stored)
    const rowId = memory.value<number>('SELECT id FROM session WHERE opencode_id = ? AND NOT deleted', session)
    if (!undone.length || !rowId) return
    const time = freeTime(memory, now)
    const head = correctionOf(
      sessionFacts(memory, rowId),
      time,
      undone.map(({ excerpt }) => excerpt),
    )
    const spans = undone.map(({ key, revision }) => ({ key, revision, start: 0, end: 0 }))
    const id = addEpisode(
      memory,
      target.id,
      { kind: 'undone', session, spans, head, toolOutput: false, time, losses: 0 },
      'queued',
    )
    logEpisode(
      memory,
      episodeById(memory, id)!,
      'queued',
      `A correction, as ${count(undone.length, 'turn')} had been sent before the undo`,
    )
  })
  return true
}
