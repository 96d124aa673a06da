import { count } from '../../../shared/format.ts'
import { addEpisode, type EpisodeState } from '../../memory/episodes.ts'
import { log } from '../../memory/log.ts'
import { confirmEpisode } from '../../memory/outbox.ts'
import { lastStanding } from '../../memory/sessions.ts'
import type { Sqlite } from '../../memory/sqlite.ts'
import { isMarker, parseEpisode } from '../episode-name.ts'
import type { WaitingTurn } from './next.ts'
import { setReadable, type Shift } from './shift.ts'

/**
 * Learns from the graph what is there already, as after a lost memory file or from another machine. A turn that this
 * engine saw finish cannot be there, so steady live work reads nothing.
 */
export class Learner {
  readonly #started: number
  /** For each destination, how far back it has been read since delivery was last idle. */
  readonly #readFrom = new Map<number, number>()
  readonly #unsure = new Set<number>()

  constructor(started: number) {
    this.#started = started
  }

  forget(): void {
    this.#readFrom.clear()
  }

  isDue({ client, now }: Shift, { route: { target }, created, ended, backfill }: WaitingTurn): boolean {
    if (client.reads === 'none' || created >= (this.#readFrom.get(target.id) ?? Infinity)) return false
    const witnessed = !backfill && ended >= this.#started && ended <= now()
    return !witnessed || target.readable !== 1 || this.#unsure.has(target.id)
  }

  /** False if the reply was empty and may be wrong, until a marker has pointed the server at this group. */
  async learn(shift: Shift, { route, created }: Pick<WaitingTurn, 'route' | 'created'>): Promise<boolean> {
    const { memory, client } = shift
    const { target, project, connection } = route
    const everything = target.readable !== 1 || this.#readFrom.has(target.id)
    const { stored, complete } = await client.list(target.group, everything ? undefined : created)
    const unsure = client.reads === 'group' && !stored.length && (!complete || target.readable !== 1)
    if (unsure && target.readable !== 0) {
      this.#unsure.add(target.id)
      return false
    }
    this.#unsure.delete(target.id)

    const forgotten = new Set(shift.context.config().forgottenSessions)
    // A session that this computer does not know may be a teammate's.
    const isOwn = (session: string) => lastStanding(memory, session)?.projectId === project.id
    const forgottenUpTo = (session: string) =>
      forgotten.has(session) ? Number.MAX_SAFE_INTEGER : isOwn(session) ? connection.forgottenAt : 0
    memory.transaction(() => {
      let found = 0
      let others = 0
      for (const each of stored) {
        const keys = parseEpisode(each)
        if (!keys && !isMarker(each.name)) others++
        if (!keys) continue
        const known = memory.get<{ id: number; state: EpisodeState }>(
          'SELECT id, state FROM episode WHERE destination_id = ? AND name = ?',
          target.id,
          each.name,
        )
        if (known?.state === 'confirmed') continue
        const id =
          known?.id ??
          addEpisode(
            memory,
            target.id,
            { ...keys, head: '', toolOutput: false, time: parseInt(keys.spans[0]!.key), losses: 0 },
            'confirmed',
          )
        confirmEpisode(memory, { id, destinationId: target.id }, each.id)
        // It was forgotten before this memory knew where it had gone.
        if (client.remove) retractOrphans(memory, id, forgottenUpTo(keys.session))
        found++
      }
      memory.run(
        'UPDATE destination SET kind = ?, others = max(others, ?) WHERE id = ?',
        client.kind,
        others,
        target.id,
      )
      if (!unsure && (complete || target.readable === null)) setReadable(memory, target, 1)
      if (!found) return
      log(memory, {
        status: 'confirmed',
        projectId: project.id,
        cause: `${count(found, 'episode')} already in ${target.group}`,
      })
    })
    this.#readFrom.set(target.id, everything || client.reads !== 'recent' ? 0 : created)
    return true
  }
}

function retractOrphans(memory: Sqlite, episodeId: number, upTo: number): void {
  memory.run(
    `REPLACE INTO retraction SELECT destination_id, key, revision, 'forgotten', session, ''
     FROM span JOIN episode ON id = episode_id WHERE id = ? AND CAST(key AS INTEGER) <= ? AND key NOT IN (SELECT key FROM turn)`,
    episodeId,
    upTo,
  )
}
