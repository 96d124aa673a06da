import { addEpisode, type EpisodeRecord, freeTime } from '../../memory/episodes.ts'
import { dropEpisode, setEpisodeState } from '../../memory/outbox.ts'
import type { Sqlite } from '../../memory/sqlite.ts'
import { bodyOf } from '../episode-text.ts'
import { pack } from '../packing.ts'
import { partsOf } from '../plan.ts'
import { logEpisode } from './shift.ts'

/** Each try may cost the whole extraction, and on the REST server a restart too. */
const MOST_LOSSES = 3
/** Below this, size is not what an episode fails for. */
const WORTH_HALVING_BYTES = 2000

/** For an episode that is surely not stored, through no fault of its own. */
export function sendAgain(memory: Sqlite, episode: EpisodeRecord, cause: string): void {
  setEpisodeState(memory, episode, 'queued')
  logEpisode(memory, episode, 'retrying', cause)
}

export function park(memory: Sqlite, episode: EpisodeRecord, cause: string): void {
  setEpisodeState(memory, episode, 'parked')
  logEpisode(memory, episode, 'parked', cause)
}

/** For an episode that is surely not stored and may be to blame: it goes again, then in smaller parts, then is parked. */
export function blame(memory: Sqlite, episode: EpisodeRecord, cause: string): void {
  const losses = episode.losses + 1
  memory.run('UPDATE episode SET losses = ? WHERE id = ?', losses, episode.id)
  if (losses >= MOST_LOSSES) return park(memory, episode, cause)
  if (losses === 1 || !split(memory, episode)) return sendAgain(memory, episode, cause)
  logEpisode(memory, episode, 'retrying', `${cause} It goes again in smaller parts.`)
}

/** Into its turns, which then have two tries each, or, if it has only one, into halves with one try. */
function split(memory: Sqlite, episode: EpisodeRecord): boolean {
  const { head, toolOutput, destinationId } = episode
  const parts = episode.kind === 'turns' && head ? partsOf(memory, episode) : []
  const bytes = Buffer.byteLength(bodyOf('', parts, toolOutput))
  if (parts.length < 2 && bytes < WORTH_HALVING_BYTES) return false
  const limit = Buffer.byteLength(head) + bytes * 0.6
  const pieces =
    parts.length > 1 ? parts : [...pack(parts, { headOf: () => head, toolOutput, limit })].flatMap((half) => half.parts)
  dropEpisode(memory, episode.id)
  for (const { span } of pieces) {
    const losses = parts.length > 1 ? 1 : MOST_LOSSES - 1
    addEpisode(
      memory,
      destinationId,
      { ...episode, spans: [span], losses, time: freeTime(memory, episode.time) },
      'queued',
    )
  }
  return true
}

/** Where nothing can be read back, an acknowledgement is the end, and the lack of one is for the user to judge. */
export function leaveUnchecked(memory: Sqlite, episode: EpisodeRecord): void {
  if (episode.state === 'sent') setEpisodeState(memory, episode, 'unchecked')
  else park(memory, episode, 'It may not have arrived, and this server cannot be asked. A retry may store it twice.')
}
