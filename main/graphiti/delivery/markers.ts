// A server works through its queue in order. So once a marker is stored, whatever was sent before it is over.
import { randomUUID } from 'node:crypto'
import { correctSpend, spend } from '../../memory/budget.ts'
import type { EpisodeRecord } from '../../memory/episodes.ts'
import { log } from '../../memory/log.ts'
import { note } from '../../memory/notes.ts'
import { GraphitiError } from '../clients/error.ts'
import { probeBody } from '../clients/probe.ts'
import type { Route } from '../destination.ts'
import { nameMarker } from '../episode-name.ts'
import { type Missing, readBack } from './read-back.ts'
import { costOf } from './send.ts'
import { routeTo, setReadable, type Shift } from './shift.ts'

export interface Marker {
  destinationId: number
  name: string
  /** Its date in the graph. */
  time: number
  sentAt: number
  /** It states a fact, so that a search finds it where a listing does not. */
  probe: boolean
  /** How many went unanswered before it, and since when nothing has been stored. */
  earlier: number
  silentSince: number
  /** Episodes ahead of it that cannot be read back. */
  behind: number
}

/** The marker that is awaited. No episode is sent meanwhile. */
export const markerNote = note<Marker>('marker')
export const MARKER_BODY = 'user: ok'
const SCRATCH_GROUP = 'opencode_memory_markers'
/** A listing that once worked is given up only after this many probes: another client may have disturbed it. */
const PROBES_AGAINST_PROOF = 3

export async function sendMarker(shift: Shift, route: Route, flight: EpisodeRecord[], behind = 0): Promise<void> {
  const { memory, client } = shift
  const { target } = route
  const last = markerNote.read(memory)
  const { name, description } = nameMarker(randomUUID().slice(0, 13))
  const now = shift.now()
  const marker: Marker = {
    destinationId: target.id,
    name,
    // Neo4j hides what is dated in the future, so the marker must not show before the episodes can.
    time: Math.max(now, ...flight.map(({ time }) => time + 1)),
    sentAt: now,
    probe: client.reads === 'group' && (target.readable !== 1 || (last?.earlier ?? 0) > 0),
    earlier: last ? last.earlier + 1 : 0,
    silentSince: last?.silentSince ?? flight[0]?.sentAt ?? now,
    behind: last?.behind ?? behind,
  }
  const body = marker.probe ? probeBody(marker.time) : MARKER_BODY
  const spendId = memory.transaction(() => {
    markerNote.write(memory, marker)
    return spend(memory, now, null, costOf(shift, body))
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

/** `missing` is proof of loss only if the marker has `passed` and their fate is not `unknown`. */
export async function checkMarker(
  shift: Shift,
  marker: Marker,
  flight: EpisodeRecord[],
): Promise<{ missing: Missing[]; passed: boolean; unknown?: true }> {
  const { memory, client } = shift
  if (client.queue === 'server') {
    // Before the episodes: the other way round, one could be stored between the two reads and look lost.
    const { stored } = await client.find(SCRATCH_GROUP, [marker])
    return { ...(await readBack(shift, flight)), passed: stored.length > 0 }
  }

  const first = await readBack(shift, flight, marker)
  const { target } = routeTo(shift.routes, marker.destinationId)!
  if (first.markerSeen || !marker.probe || !(await client.findsProbe(target.group, marker.time))) {
    return { ...first, passed: first.markerSeen }
  }
  const second = await readBack(
    shift,
    first.missing.map(({ episode }) => episode),
    marker,
  )
  if (second.markerSeen) return { ...second, passed: true }
  if (target.readable === 1 && marker.earlier <= PROBES_AGAINST_PROOF) return { ...second, passed: false }
  // The server stores, but cannot list this group. What is missing is then not lost, only unknown.
  setReadable(memory, target, 0)
  return { ...second, passed: true, unknown: true }
}
