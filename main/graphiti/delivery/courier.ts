import { messageOf } from '../../../shared/errors.ts'
import { activeRuns, serverOf } from '../../engine/runs.ts'
import { episodesInFlight } from '../../memory/episodes.ts'
import { backfilledNote, retryNote } from '../../memory/outbox.ts'
import { clearProblem, type NewProblem, raiseProblem } from '../../memory/problems.ts'
import type { GraphitiClient } from '../clients/client.ts'
import { GraphitiError } from '../clients/error.ts'
import { factsOf, mayHoldForgotten, type Route, serverNote } from '../destination.ts'
import { CAP_PROBLEM, EXTRACTION_PROBLEM, STALLED_PROBLEM } from '../report.ts'
import { Errands, type Work } from './errands.ts'
import { markerNote } from './markers.ts'
import { holdLeft, nextTurn } from './next.ts'
import { clearServerProblems, reviewEpisodes } from './problems.ts'
import { ExtractionError } from './read-back.ts'
import { dueRemovals, nextCorrection } from './retractions.ts'
import { lingeringRoutes, openRoutes, routeTo, type Shift } from './shift.ts'

export interface Surroundings extends Pick<Shift, 'context' | 'now'> {
  connect: () => Promise<Pick<Shift, 'client' | 'redact'>>
  /** Once aborted, a failure is the abort's doing and is not reported. */
  signal: AbortSignal
}

const FIRST_BACKOFF_MS = 250
const LONGEST_BACKOFF_MS = 30_000
/** While a `sync` waits for a server that is down or busy, which costs nothing to ask. */
const AWAITED_BACKOFF_MS = 1000
/** A failing LLM may charge for every try, and a refusal or a wrapper's failure brings an episode nearer to being parked. */
const LONGEST_COSTLY_BACKOFF_MS = 300_000
/** This many refusals in a row say more about the server than about the episodes. */
const MOST_REFUSALS = 12
/** After this long, whatever has the port now is identified again before it gets any text. */
const IDENTITY_LASTS_MS = 60_000

/** Delivers to one server, a step at a time. All that must outlive it is in the memory, so it may die at any point. */
export class Courier {
  readonly #around: Surroundings
  readonly #server: string
  readonly #errands: Errands
  /** The destination that each project's outbox was last checked against. */
  readonly #followed = new Map<number, number>()
  #link: Pick<Shift, 'client' | 'redact'> | undefined
  #usedAt = 0
  #retries: number | null
  #failures = 0
  #refusals = 0
  #backoff = { from: 0, ms: 0 }
  #accepted = 0
  /** The server answered the last write with a failure, which no read that works disproves. */
  #writesFail = false

  constructor(around: Surroundings) {
    const { context, now } = around
    this.#around = around
    this.#server = serverOf(context.config())
    this.#errands = new Errands(now(), factsOf(context.memory, this.#server)?.pace ?? null)
    this.#retries = retryNote.read(context.memory)
    clearProblem(context.memory, CAP_PROBLEM)
    if (!factsOf(context.memory, this.#server)) clearServerProblems(context.memory, [])
  }

  /** Forgets every backoff. */
  hurry(): void {
    this.#backoff.ms = this.#failures = this.#refusals = 0
    this.#errands.eager = true
    this.#errands.pace.reset(this.#around.now())
  }

  /** Does what is due, and gives the milliseconds until more will be: Infinity if only a change can bring more. */
  async step(): Promise<number> {
    const { context, now, signal } = this.#around
    const { memory } = context
    let awaited = false
    try {
      awaited = activeRuns(context).some(({ waiting }) => waiting)
      if (this.#retries !== (this.#retries = retryNote.read(memory))) this.hurry()
      const routes = this.#server === 'none' ? [] : openRoutes(context, this.#server)
      const sending = routes.filter(({ connection }) => !connection.paused)
      reviewEpisodes(memory, routes)
      const work = this.#survey(routes, sending)
      const hold = holdLeft(context, sending, now())
      if (!work) return await this.#rest(routes, hold)

      const waited = now() - this.#backoff.from
      if (waited >= 0 && waited < this.#backoff.ms) return this.#backoff.ms - waited
      // The routes may change while a connection is made, so the work is looked at anew.
      if (!this.#link || (Math.abs(now() - this.#usedAt) > IDENTITY_LASTS_MS && !work.flight.length))
        return await this.#connect()
      const accepted = this.#accepted
      const wait = await this.#errands.run({ ...this.#link, context, memory, routes, now, awaited }, work)
      if (!wait) this.#usedAt = now()
      if (!this.#writesFail && (this.#accepted > accepted || work.flight.length > 0 || wait > 0)) this.#recover()
      return Math.min(wait, hold)
    } catch (error) {
      return signal.aborted ? Infinity : this.#fail(error, awaited)
    }
  }

  /** Adds to `routes` those that have to be seen through first. */
  #survey(routes: Route[], sending: Route[]): Work | null {
    const { context, now } = this.#around
    const { memory } = context
    for (const { project, target } of routes) {
      if (this.#followed.get(project.id) === target.id) continue
      // What was sent to, or parked at, another destination has yet to reach this one.
      const sql =
        "UPDATE outbox SET state = 'queued' WHERE project_id = ? AND state != 'queued' AND destination_id != ?"
      memory.run(sql, project.id, target.id)
      this.#followed.set(project.id, target.id)
    }
    const turn = memory.snapshot(() => nextTurn(context, sending, now(), this.#errands.preferred))
    const correction = nextCorrection(memory, sending, now())
    const flight = episodesInFlight(memory)
    const marker = markerNote.read(memory)
    // The MCP server puts a job that is still running into the graph of whichever group is written to next.
    if ((turn || correction) && factsOf(memory, this.#server)?.kind === 'mcp') {
      const busy = [...flight, ...(marker ? [marker] : [])].map(({ destinationId }) => destinationId)
      const strays = busy.filter((id) => !routeTo(routes, id))
      routes.push(...lingeringRoutes(context, this.#server, strays))
    }
    if (marker && !routeTo(routes, marker.destinationId)) markerNote.write(memory, null)
    const work: Work = {
      removals: dueRemovals(memory, this.#server),
      unread: routes.find((route) => this.#server === 'builtin' && mayHoldForgotten(memory, route)),
      flight: flight.filter(({ destinationId }) => routeTo(routes, destinationId)),
      marker: markerNote.read(memory),
      correction,
      turn,
    }
    return Object.values(work).flat().some(Boolean) ? work : null
  }

  async #connect(): Promise<number> {
    const { context, now, connect } = this.#around
    await this.close()
    const { client, redact } = await connect()
    this.#link = { client: this.#watchingWrites(client), redact }
    this.#usedAt = now()
    const { kind, keepsTime, reads } = client
    serverNote.write(context.memory, {
      server: this.#server,
      kind,
      keepsTime,
      reads: reads !== 'none',
      pace: this.#errands.pace.perEpisode,
    })
    return 0
  }

  #watchingWrites(client: GraphitiClient): GraphitiClient {
    const send: GraphitiClient['send'] = async (episode) => {
      try {
        await client.send(episode)
      } catch (error) {
        // What may have arrived is settled by reading back, where that is possible.
        this.#writesFail = error instanceof GraphitiError && (!error.mayHaveArrived || client.reads === 'none')
        throw error
      }
      this.#accepted++
      this.#refusals = 0
      this.#writesFail = false
    }
    return { ...client, send }
  }

  async #rest(routes: Route[], hold: number): Promise<number> {
    const { context, now } = this.#around
    const { memory } = context
    this.#errands.learner.forget()
    this.#errands.pace.noteIdle(now())
    this.#backoff.ms = this.#failures = 0
    this.#writesFail = false
    clearServerProblems(memory, [])
    clearProblem(memory, CAP_PROBLEM)
    const backfilling = ({ project, connection }: Route) =>
      memory.value(
        "SELECT 1 FROM outbox WHERE project_id = ? AND state = 'queued' AND backfill = 1 AND wanted >= ?",
        project.id,
        connection.since,
      )
    if (!routes.some(backfilling)) backfilledNote.write(memory, null)
    await this.close()
    return hold
  }

  /** A server counts as back once it has taken or shown something, or is not what we wait for, and its LLM once an episode is stored. */
  #recover(): void {
    const { memory } = this.#around.context
    clearServerProblems(memory, [STALLED_PROBLEM, EXTRACTION_PROBLEM])
    if (!memory.value('SELECT 1 FROM problem WHERE code = ?', EXTRACTION_PROBLEM)) this.#failures = 0
  }

  async #fail(error: unknown, awaited: boolean): Promise<number> {
    const { context, now } = this.#around
    const fault = error instanceof GraphitiError ? error.fault : undefined
    if (fault === 'refused' && ++this.#refusals < MOST_REFUSALS) return 0
    const parks = error instanceof GraphitiError && error.mayHaveArrived && this.#writesFail
    let longest = awaited ? AWAITED_BACKOFF_MS : LONGEST_BACKOFF_MS
    if (parks || error instanceof ExtractionError || fault === 'refused') longest = LONGEST_COSTLY_BACKOFF_MS
    // The built-in server says for itself why it is not up.
    const ms = fault === 'starting' ? 2 * FIRST_BACKOFF_MS : Math.min(FIRST_BACKOFF_MS * 2 ** this.#failures++, longest)
    this.#backoff = { from: now(), ms }
    if (fault === 'unreachable') this.#errands.eager = true
    try {
      if (fault !== 'starting') {
        const problem = problemOf(error)
        clearServerProblems(context.memory, [problem.code])
        raiseProblem(context.memory, { ...problem, message: this.#link?.redact(problem.message) ?? problem.message })
      }
    } catch {
      // The memory cannot be written, as on a full disk. Nothing is sent unrecorded, and the next step tries again.
    }
    await this.close()
    return ms
  }

  async close(): Promise<void> {
    const link = this.#link
    this.#link = undefined
    await link?.client.close()
  }
}

function problemOf(error: unknown): NewProblem {
  if (error instanceof GraphitiError) return error.problem
  return {
    code: 'graphiti.delivery',
    severity: 'attention',
    message: `Delivery failed: ${messageOf(error)}`,
    remedy: 'Check that the disk has room and that the memory file can be written. Delivery goes on by itself.',
    action: 'retry',
  }
}
