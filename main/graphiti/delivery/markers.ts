// A server works through its queue in order. So once a marker is stored, whatever was sent before it is over.
import { randomInt, randomUUID } from 'node:crypto'
import { correctSpend, spend } from '../../memory/budget.ts'
import type { EpisodeRecord } from '../../memory/episodes.ts'
import { log } from '../../memory/log.ts'
import { note } from '../../memory/notes.ts'
import { GraphitiError } from '../clients/error.ts'
import { probeBody } from '../clients/probe.ts'
import { estimateEpisode } from '../cost.ts'
import type { Route } from '../destination.ts'
import { nameMarker } from '../episode-name.ts'
import { type Missing, readBack } from './read-back.ts'
import { routeTo, setReadable, type Shift } from './shift.ts'

export interface Marker {
  destinationId: number
  name: string
  /** Its date in the graph. */
  time: number
  sentAt: number
  /** The number in the fact that it states, if it does, so that a search finds it where a listing does not. */
  probe: number | null
  /** How many went unanswered before it, and since when nothing has been stored. */
  earlier: number
  silentSince: number
  /** Episodes ahead of it that cannot be read back. */
  behind: number
  /** How many before it were stored and still proved nothing. */
  doubts: number
  /** The last few before it that have not shown yet. One that does shows that the server is only slow. */
  ahead: { name: string; time: number }[]
}

/** The marker that is awaited. No episode is sent meanwhile. */
export const markerNote = note<Marker>('marker')
const MARKER_BODY = 'user: ok'
const DOUBTS_BEFORE_UNLISTED = 2
/** A probe costs more and leaves a fact, so where the listing has worked it is sent only after this many markers. */
const PLAIN_MARKERS = 4
const SCRATCH_GROUP = 'opencode_memory_markers'

export const markerCost = ({ client, now }: Shift) => estimateEpisode(client, probeBody(now()))

export async function sendMarker(
  shift: Shift,
  route: Route,
  flight: EpisodeRecord[],
  { behind = 0, doubted = false },
): Promise<void> {
  const { memory, client } = shift
  const { target } = route
  const last = markerNote.read(memory)
  const { name, description } = nameMarker(randomUUID().slice(0, 13))
  const now = shift.now()
  const probing =
    client.reads === 'group' && (target.readable !== 1 || (last?.earlier ?? 0) + 1 >= PLAIN_MARKERS || doubted)
  const marker: Marker = {
    destinationId: target.id,
    name,
    // Neo4j hides what is dated in the future, so the marker must not show before the episodes can.
    time: Math.max(now, ...flight.map(({ time }) => time + 1)),
    sentAt: now,
    // Not the time, which repeats when the clock is set back: an old probe would answer for this one.
    probe: probing ? randomInt(1e12, 1e13) : null,
    earlier: last ? last.earlier + Number(!doubted) : 0,
    silentSince: last?.silentSince ?? flight[0]?.sentAt ?? now,
    behind: doubted ? 0 : (last?.behind ?? behind),
    ahead: last && !doubted ? [...last.ahead, { name: last.name, time: last.time }].slice(-8) : [],
    doubts: (last?.doubts ?? 0) + Number(doubted),
  }
  const body = marker.probe ? probeBody(marker.probe) : MARKER_BODY
  const spendId = memory.transaction(() => {
    markerNote.write(memory, marker)
    return spend(memory, now, null, markerCost(shift))
  })
  try {
    await client.send({
      group: client.queue === 'server' ? SCRATCH_GROUP : target.group,
      name,
      description,
      body,
      time: marker.time,
    })
  } catch (error) {
    if (error instanceof GraphitiError && !error.mayHaveArrived) {
      memory.transaction(() => {
        markerNote.write(memory, last)
        correctSpend(memory, now, spendId, null)
      })
    }
    throw error
  }
  const cause = flight.length
    ? 'A marker, to learn whether an episode is slow or lost'
    : `A marker, to check that ${target.group} stores what it is sent`
  log(memory, { status: 'sent', projectId: route.project.id, session: flight[0]?.session, episode: name, cause })
}

/**
 * - `moving`: an earlier marker has shown, and this one is still awaited.
 * - `passed`: what is `missing` is lost.
 * - `doubtful`: the marker is stored, but the listing cannot be trusted. The next may settle it.
 * - `unlisted`: the server stores but cannot list this group, so the fate of what is missing stays unknown.
 */
type Verdict = 'waiting' | 'moving' | 'passed' | 'doubtful' | 'unlisted'

export async function checkMarker(
  shift: Shift,
  marker: Marker,
  flight: EpisodeRecord[],
): Promise<{ missing: Missing[]; verdict: Verdict }> {
  const { memory, client } = shift
  const all = [...marker.ahead, marker].map(({ name, time }) => ({ name, time, destinationId: marker.destinationId }))
  if (client.queue === 'server') {
    // Before the episodes: the other way round, one could be stored between the two reads and look lost.
    const { stored } = await client.find(SCRATCH_GROUP, all)
    return { missing: (await readBack(shift, flight)).missing, verdict: stored.length ? 'passed' : 'waiting' }
  }

  const { target } = routeTo(shift.routes, marker.destinationId)!
  let read = await readBack(shift, flight, all)
  if (!read.seen.includes(marker.name)) {
    const found = marker.probe && (await client.findsProbe(target.group, marker.probe))
    if (!found) return { missing: read.missing, verdict: catchUpWith(shift, marker, read.seen) }
    read = await readBack(
      shift,
      read.missing.map(({ episode }) => episode),
      all,
    )
  }
  const { missing } = read
  const markerSeen = read.seen.includes(marker.name)
  // A reply of a round length may have been cut. One more marker changes the length if it was not.
  if (markerSeen)
    return {
      missing,
      verdict: marker.doubts || missing.every(({ reading }) => reading.complete) ? 'passed' : 'doubtful',
    }
  // A restart, or another client's job, also blinds the listing, but only until the next job of this group.
  if (target.readable !== 0 && marker.doubts < DOUBTS_BEFORE_UNLISTED) return { missing, verdict: 'doubtful' }
  setReadable(memory, target, 0)
  return { missing, verdict: 'unlisted' }
}

/** Notes which earlier markers are through. */
function catchUpWith({ memory }: Shift, marker: Marker, seen: string[]): Verdict {
  const last = marker.ahead.findLastIndex(({ name }) => seen.includes(name))
  if (last < 0) return 'waiting'
  markerNote.write(memory, { ...marker, ahead: marker.ahead.slice(last + 1) })
  return 'moving'
}
