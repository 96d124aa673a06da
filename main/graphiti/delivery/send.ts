import { count } from '../../../shared/format.ts'
import { correctSpend, spend } from '../../memory/budget.ts'
import { addEpisode, episodeById } from '../../memory/episodes.ts'
import { dropEpisode, setEpisodeState } from '../../memory/outbox.ts'
import { GraphitiError } from '../clients/error.ts'
import { estimateEpisode } from '../cost.ts'
import { contextSize } from '../destination.ts'
import { nameEpisode } from '../episode-name.ts'
import type { Outgoing } from './next.ts'
import { blame } from './outcomes.ts'
import { canRead, logEpisode, type Shift } from './shift.ts'

export const costOf = ({ client, memory }: Shift, { route, body }: Outgoing) =>
  estimateEpisode(client, body, contextSize(memory, route.target))

/** Records the episode and then sends it, so that a crash in between leaves a doubt to settle and never a copy. */
export async function sendEpisode(shift: Shift, outgoing: Outgoing): Promise<void> {
  const { route, episode: planned, body } = outgoing
  const { memory, client } = shift
  const { target } = route
  const triedBefore = 'id' in planned
  const episode = memory.transaction(() => {
    const spendId = spend(memory, shift.now(), route.project.id, costOf(shift, outgoing))
    const id = triedBefore ? planned.id : addEpisode(memory, target.id, planned, 'sending')
    memory.run('UPDATE episode SET sent_at = ?, spend_id = ? WHERE id = ?', shift.now(), spendId, id)
    memory.run('UPDATE destination SET kind = :kind WHERE id = :id AND kind IS NOT :kind', {
      kind: client.kind,
      id: target.id,
    })
    setEpisodeState(memory, { id, destinationId: target.id }, 'sending')
    return episodeById(memory, id)!
  })

  try {
    await client.send({
      ...nameEpisode(episode),
      group: target.group,
      body,
      time: episode.time,
      session: episode.session,
    })
  } catch (error) {
    if (!(error instanceof GraphitiError)) throw error
    const cause = shift.redact(error.message)
    memory.transaction(() => {
      if (error.mayHaveArrived) {
        // The wait for a request that is only late counts from here.
        memory.run('UPDATE episode SET sent_at = ? WHERE id = ?', shift.now(), episode.id)
        return logEpisode(memory, episode, 'sent', `No acknowledgement. ${cause}`)
      }
      correctSpend(memory, shift.now(), episode.spendId, null)
      if (error.fault === 'refused') blame(memory, episode, cause)
      else if (triedBefore) setEpisodeState(memory, episode, 'queued')
      else dropEpisode(memory, episode.id)
    })
    throw error
  }

  const checked = canRead(client, target)
  const what = `${episode.kind === 'undone' ? 'A correction for ' : ''}${count(episode.spans.length, 'turn')}`
  const cause = `${what}, ${count(Buffer.byteLength(body), 'byte')}, to ${target.group}`
  memory.transaction(() => {
    setEpisodeState(memory, episode, checked ? 'sent' : 'unchecked')
    logEpisode(memory, episode, 'sent', checked ? cause : `${cause}, which cannot be read back`)
  })
}
