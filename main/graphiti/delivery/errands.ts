import { BACKFILL_SHARE, usedToday } from '../../memory/budget.ts'
import type { EpisodeRecord } from '../../memory/episodes.ts'
import { clearProblem, raiseProblem } from '../../memory/problems.ts'
import type { Tokens } from '../cost.ts'
import { type Route, serverNote } from '../destination.ts'
import { CAP_PROBLEM, EXTRACTION_PROBLEM, STALLED_PROBLEM } from '../report.ts'
import { Learner } from './learn.ts'
import { checkMarker, type Marker, markerCost, markerNote, sendMarker } from './markers.ts'
import { type Outgoing, prepare, type WaitingTurn } from './next.ts'
import { leaveUnchecked } from './outcomes.ts'
import { Pace } from './pace.ts'
import { capProblem, stalledProblem } from './problems.ts'
import { declareLost, followVerdicts, type Missing, readBack } from './read-back.ts'
import { dueRemovals, removeEpisodes } from './retractions.ts'
import { costOf, sendEpisode } from './send.ts'
import { canRead, routeTo, type Shift } from './shift.ts'

/** All that there is to do at one moment. */
export interface Work {
  removals: ReturnType<typeof dueRemovals>
  /** A group that has to be read to know what to remove from it. */
  unread?: Route
  flight: EpisodeRecord[]
  marker: Marker | null
  correction?: Outgoing
  turn?: WaitingTurn
}

/** On an MCP server that cannot be read back, a probe follows this many episodes, to see that it still stores. */
const MOST_UNPROBED = 25

/** Does the one thing that is due next on a connected server. Each method gives the milliseconds until more is due. */
export class Errands {
  readonly pace: Pace
  readonly learner: Learner
  /** The destination that was last sent to, if the server wants one group at a time. */
  preferred: number | undefined
  /** The server may have restarted and dropped the marker, so the next need not wait its turn. */
  eager = true
  readonly #started: number
  #unprobed = 0

  constructor(started: number, perEpisode: number | null) {
    this.#started = started
    this.pace = new Pace(perEpisode, started)
    this.learner = new Learner(started)
  }

  async run(shift: Shift, work: Work): Promise<number> {
    const { memory, client, routes } = shift
    const { removals, marker } = work
    if (removals.length) return removeEpisodes(shift, removals).then(() => 0)
    if (work.unread) return this.learner.learn(shift, { route: work.unread, created: 0 }).then(() => 0)
    const unreadable = work.flight.filter(
      ({ destinationId }) => !canRead(client, routeTo(routes, destinationId)!.target),
    )
    if (unreadable.length) {
      memory.transaction(() => unreadable.forEach((episode) => leaveUnchecked(memory, episode)))
      return 0
    }

    const first = marker ?? work.flight[0]
    const flight = work.flight.filter(
      (episode) => client.queue === 'server' || episode.destinationId === first?.destinationId,
    )
    if (flight[0]) this.pace.sizeUp(shift, flight[0])
    if (marker) return this.#awaitMarker(shift, marker, flight)
    const urgent = Boolean(work.turn ?? work.correction) || shift.awaited
    const untilRead = flight[0] ? this.pace.untilRead(flight[0], flight.length, shift.now(), urgent) : Infinity
    if (untilRead <= 0) return this.#read(shift, flight)
    return Math.min(untilRead, await this.#sendNext(shift, work, flight))
  }

  async #read(shift: Shift, flight: EpisodeRecord[]): Promise<number> {
    const { missing } = await readBack(shift, flight)
    this.#noteRead(shift, flight, missing)
    if (shift.client.reads === 'name') followVerdicts(shift, missing, this.#started)
    else if (missing[0]?.episode === flight[0] && this.#looksLost(shift, flight, missing)) {
      const capped = await this.#probe(shift, routeTo(shift.routes, flight[0]!.destinationId)!, flight)
      // The cap allows no marker, so nothing else would tell of the silence.
      if (capped && capped < Infinity) raiseProblem(shift.memory, stalledProblem(flight[0]!.sentAt))
    }
    return 0
  }

  /** The oldest episode is overdue, or a later one has overtaken it on a server that works in order. */
  #looksLost(shift: Shift, flight: EpisodeRecord[], missing: Missing[]): boolean {
    const inOrder = shift.client.kind !== 'episodes' && flight.every(({ state }) => state === 'sent')
    if (inOrder && missing.length < flight.length) return true
    return this.pace.silence(flight, shift.now()) >= this.pace.patience(shift, shift.awaited)
  }

  #noteRead({ memory, now }: Shift, flight: EpisodeRecord[], missing: Missing[]): void {
    const left = missing.map(({ episode }) => episode)
    this.pace.noteRead(flight, left, now())
    if (left.length === flight.length) return
    memory.transaction(() => {
      for (const code of [STALLED_PROBLEM, EXTRACTION_PROBLEM]) clearProblem(memory, code)
      serverNote.write(memory, { ...serverNote.read(memory)!, pace: this.pace.perEpisode })
    })
  }

  async #awaitMarker(shift: Shift, marker: Marker, flight: EpisodeRecord[]): Promise<number> {
    const { memory, client } = shift
    const untilRead = this.pace.untilRead(marker, 0, shift.now())
    if (untilRead > 0) return untilRead
    const { missing, verdict } = await checkMarker(shift, marker, flight)
    this.#noteRead(shift, flight, missing)
    // Where groups run side by side, no other may start until the marker is through as well.
    if (verdict === 'passed' || verdict === 'unlisted' || (client.queue === 'server' && !missing.length)) {
      memory.transaction(() => {
        if (verdict === 'passed') declareLost(shift, missing, this.#started)
        markerNote.write(memory, null)
        clearProblem(memory, STALLED_PROBLEM)
      })
      this.#unprobed = 0
      return 0
    }
    const doubted = verdict === 'doubtful'
    if (verdict !== 'waiting') {
      this.pace.noteProgress(shift.now())
      clearProblem(memory, STALLED_PROBLEM)
    }
    const overdue = this.pace.isOverdue(shift, marker, this.eager)
    if (overdue) raiseProblem(memory, stalledProblem(marker.silentSince))
    if (doubted || overdue) {
      await this.#probe(
        shift,
        routeTo(shift.routes, marker.destinationId)!,
        missing.map(({ episode }) => episode),
        doubted,
      )
    }
    return 0
  }

  async #probe(shift: Shift, route: Route, flight: EpisodeRecord[], doubted = false): Promise<number> {
    // A marker holds nothing of a paused project, whose lost episode would otherwise hold up the others.
    if (shift.routes.every(({ connection }) => connection.paused)) return Infinity
    const wait = untilAffordable(shift, markerCost(shift), false)
    if (wait) return wait
    await sendMarker(shift, route, flight, { behind: this.#unprobed, doubted })
    this.eager = false
    return 0
  }

  async #sendNext(shift: Shift, { correction, turn }: Work, flight: EpisodeRecord[]): Promise<number> {
    const { context, memory, client } = shift
    const route = (correction ?? turn)?.route
    // An episode in doubt travels alone, so that what befalls it befalls no other.
    if (
      !route ||
      flight.length >= this.pace.window ||
      flight.some(({ state, losses }) => state === 'sending' || losses)
    )
      return Infinity
    if (client.queue === 'group') {
      if (flight[0] && flight[0].destinationId !== route.target.id) return Infinity
      const last = this.#unprobed ? routeTo(shift.routes, this.preferred!) : undefined
      const leaving = last?.target.id !== route.target.id
      if (last && !last.connection.paused && (leaving || this.#unprobed >= MOST_UNPROBED))
        return this.#probe(shift, last, [])
      this.preferred = route.target.id
    }
    if (!correction && this.learner.isDue(shift, turn!)) {
      if (await this.learner.learn(shift, turn!)) return 0
      return this.#probe(shift, route, flight)
    }

    const outgoing = correction ?? memory.transaction(() => prepare(context, turn!, shift.now()))
    if (!outgoing) return 0
    if (outgoing.episode.losses && flight.length) return Infinity
    const wait = untilAffordable(shift, costOf(shift, outgoing), outgoing.backfill)
    if (wait) return wait
    await sendEpisode(shift, outgoing)
    if (client.reads === 'group' && !canRead(client, route.target)) this.#unprobed++
    return 0
  }
}

/** 0 if today's cap allows this much. Otherwise it raises the problem and gives the time until midnight. */
function untilAffordable(shift: Shift, { input, output }: Tokens, backfill: boolean): number {
  const { memory, context } = shift
  const cap = context.config().dailyTokens ?? Infinity

  const used = usedToday(memory, shift.now())
  // The day's first episode may pass the share, or a small cap would hold a backfill up for ever.
  if (used + input + output <= cap * (backfill && used ? BACKFILL_SHARE : 1)) {
    clearProblem(memory, CAP_PROBLEM)
    return 0
  }
  raiseProblem(memory, capProblem(cap, backfill, input + output > cap))
  return new Date(shift.now()).setHours(24, 0, 0, 0) - shift.now()
}
