import { correctSpend } from '../../memory/budget.ts'
import type { EpisodeRecord } from '../../memory/episodes.ts'
import { confirmEpisode } from '../../memory/outbox.ts'
import type { Reading } from '../clients/client.ts'
import { GraphitiError } from '../clients/error.ts'
import { EXTRACTION_PROBLEM } from '../report.ts'
import { blame, park, sendAgain } from './outcomes.ts'
import { logEpisode, routeTo, setReadable, type Shift } from './shift.ts'

/** The built-in server's LLM, embedder or database failed, which no episode is to blame for. */
export class ExtractionError extends GraphitiError {
  constructor(cause: string) {
    super(
      'failing',
      `Graphiti cannot extract facts: ${cause}`,
      'Check the LLM in the settings. Delivery goes on by itself once it works.',
    )
  }

  override get problem() {
    return { ...super.problem, code: EXTRACTION_PROBLEM }
  }
}

export interface Missing {
  episode: EpisodeRecord
  reading: Reading
}

/**
 * Confirms the episodes that can be read back, with one read a group. `markers` are looked for in the same reply.
 * Returns those that cannot, in the order of sending.
 */
export async function readBack(
  shift: Shift,
  flight: EpisodeRecord[],
  markers: { name: string; time: number; destinationId: number }[] = [],
) {
  const { memory, client, routes } = shift
  const wanted = [...flight, ...markers]
  const missing: Missing[] = []
  const seen: string[] = []
  for (const destinationId of new Set(wanted.map((each) => each.destinationId))) {
    const { target } = routeTo(routes, destinationId)!
    const reading = await client.find(
      target.group,
      wanted.filter((each) => each.destinationId === destinationId),
    )
    seen.push(...reading.stored.map(({ name }) => name))
    const episodes = flight.filter((each) => each.destinationId === destinationId)
    const storedAs = ({ name }: EpisodeRecord) => reading.stored.find((each) => each.name === name)
    missing.push(...episodes.filter((episode) => !storedAs(episode)).map((episode) => ({ episode, reading })))
    if (!reading.stored.length) continue
    memory.transaction(() => {
      setReadable(memory, target, 1)
      for (const episode of episodes.filter(storedAs)) {
        const { id, tokens } = storedAs(episode)!
        if (tokens) correctSpend(memory, shift.now(), episode.spendId, tokens)
        confirmEpisode(memory, episode, id)
        logEpisode(memory, episode, 'confirmed', `Read back from ${target.group}`)
      }
    })
  }
  return { missing: missing.sort((a, b) => a.episode.spendId! - b.episode.spendId!), seen }
}

/** An episode of an earlier run that was never acknowledged may not even have left. */
const wasCutOff = (episode: EpisodeRecord, started: number) => episode.state === 'sending' && episode.sentAt <= started

/** For episodes that are missing although a later marker is stored. Those behind the first fell with it. */
export function declareLost({ memory }: Shift, missing: Missing[], started: number): void {
  const cause = 'Graphiti stored a later marker but not this episode.'
  memory.transaction(() => {
    for (const [at, { episode, reading }] of missing.entries()) {
      if (!reading.complete)
        park(memory, episode, 'The group cannot be read whole, so it is not known whether this episode is stored.')
      else if (at || wasCutOff(episode, started)) sendAgain(memory, episode, cause)
      else blame(memory, episode, cause)
    }
  })
}

/** For a server that says what became of each episode. */
export function followVerdicts(shift: Shift, missing: Missing[], started: number): void {
  const { memory } = shift
  let outage: string | undefined
  for (const { episode, reading } of missing) {
    if (reading.working?.includes(episode.name)) continue
    const failure = reading.failed?.find(({ name }) => name === episode.name)
    const cause = failure ? shift.redact(failure.cause) : 'Graphiti no longer knows this episode.'
    if (failure?.fault === 'service') outage = cause
    const suspect = failure ? failure.fault === 'episode' : episode === missing[0]!.episode && episode.sentAt > started
    memory.transaction(() => {
      if (failure) correctSpend(memory, shift.now(), episode.spendId, failure.tokens)
      if (suspect) blame(memory, episode, cause)
      else sendAgain(memory, episode, cause)
    })
  }
  if (outage) throw new ExtractionError(outage)
}
