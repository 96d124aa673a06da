import type { EpisodeRecord } from '../../memory/episodes.ts'
import { USUAL_PACE_MS } from '../destination.ts'
import type { Marker } from './markers.ts'
import { routeTo, type Shift } from './shift.ts'

const MINUTE = 60_000
const LONGEST_POLL_MS = 30_000
/** Where a read is small, the first comes by then, as the server may be quicker than it was. */
const FIRST_POLL_MS = 2000
/** A server that works is taken to store a marker within this time. */
const MARKER_MS = 20_000
/** One episode being worked on and one waiting keep a server busy; more would only put a live turn further back. */
const SMALLEST_WINDOW = 2
const LARGEST_WINDOW = 40
/** The most work that is put ahead of the next live turn. */
const LONGEST_WINDOW_MS = 2 * MINUTE
/** A read that returns this many episodes is worth one more in flight. */
const READ_PER_EPISODE = 10

/** A time that lies ahead was noted before the clock was set back, and counts as long ago. */
const latest = (now: number, ...times: number[]) => Math.max(0, ...times.filter((time) => time <= now))

/** Decides when to read and how long to wait, from how fast the server has been. */
export class Pace {
  /** Milliseconds an episode. */
  perEpisode: number | null
  #progressAt = 0
  #readAt = 0
  #drainedAt = 0
  /** How many episodes a read-back returns, as far as we can tell. */
  #readSize = 0

  /** How long an episode of an earlier run took, or one from before a sleep, says nothing of the server. */
  #timedFrom: number

  constructor(perEpisode: number | null, now: number) {
    this.#timedFrom = now
    this.perEpisode = perEpisode
  }

  /** After the clock has jumped, or when the user asks for another try. */
  reset(now: number): void {
    this.#timedFrom = now
    this.#progressAt = this.#readAt = this.#drainedAt = 0
  }

  /** Since when the server has been on the oldest episode in flight, or on the marker. */
  #busySince(oldest: { sentAt: number }, now: number): number {
    return latest(now, oldest.sentAt, this.#progressAt)
  }

  sizeUp({ memory, client, routes, now }: Shift, oldest: EpisodeRecord): void {
    const from = client.reads === 'group' ? 0 : oldest.time
    // Other writers' episodes have dates that we do not know. They count unless ours is recent.
    const others = from < now() - 60 * MINUTE ? routeTo(routes, oldest.destinationId)!.target.others : 0
    const sql = `SELECT count(*) FROM (SELECT 1 FROM episode INDEXED BY episode_by_time
      WHERE time >= ? AND destination_id = ? AND state = 'confirmed' LIMIT 5000)`
    this.#readSize = client.reads === 'name' ? 0 : others + memory.value<number>(sql, from, oldest.destinationId)!
  }

  get window(): number {
    const worthwhile = Math.min(this.#readSize / READ_PER_EPISODE, LONGEST_WINDOW_MS / (this.perEpisode ?? 0))
    return Math.min(Math.max(Math.floor(worthwhile), SMALLEST_WINDOW), LARGEST_WINDOW)
  }

  /** Milliseconds until the next read: first when half of the flight should be done, then ever more rarely. */
  untilRead(oldest: { sentAt: number }, inFlight: number, now: number, urgent = true): number {
    const since = this.#busySince(oldest, now)
    const lastRead = latest(now, this.#readAt, since)
    const large = this.#readSize >= (SMALLEST_WINDOW + 1) * READ_PER_EPISODE
    const longest = large ? 10 * LONGEST_POLL_MS : LONGEST_POLL_MS
    const backoff = Math.min((lastRead - since) / 3, longest)
    const expected = since + Math.min(((this.perEpisode ?? 0) * inFlight) / 2, large ? longest : FIRST_POLL_MS)
    // Live turns that trickle into a large group share a read, unless something waits for it.
    const shared = large && !urgent ? latest(now, this.#drainedAt) + Math.min(this.#readSize * 50, longest) : 0
    return Math.max(lastRead + 5 + backoff + (large ? this.#readSize / 5 : 0), expected, shared) - now
  }

  noteRead(flight: EpisodeRecord[], stillMissing: EpisodeRecord[], now: number): void {
    this.#readAt = now
    if (!flight[0] || stillMissing.includes(flight[0])) return
    const sample = Math.min(
      (now - this.#busySince(flight[0], now)) / (flight.length - stillMissing.length),
      10 * MINUTE,
    )
    if (flight[0].sentAt >= this.#timedFrom && flight[0].sentAt <= now)
      this.perEpisode = Math.round((sample + (this.perEpisode ?? sample)) / 2)
    this.#progressAt = now
  }

  noteProgress(now: number): void {
    this.#progressAt = now
  }

  noteIdle(now: number): void {
    if (this.#progressAt > this.#drainedAt) this.#drainedAt = now
  }

  /** How long to wait for a read-back before probing. */
  patience({ context }: Shift, hurried: boolean): number {
    const { confirmSeconds } = context.config()
    if (confirmSeconds) return confirmSeconds * 1000
    if (this.perEpisode === null) return hurried ? MARKER_MS : MINUTE
    return Math.min(Math.max(8 * this.perEpisode, hurried ? 5000 : MINUTE / 2), 10 * MINUTE)
  }

  /** How long nothing of the flight has been stored. A request with no answer may still be on its way. */
  silence(flight: EpisodeRecord[], now: number): number {
    const doubtful = flight.findLast(({ state }) => state === 'sending')
    return now - this.#busySince(doubtful ?? flight[0]!, now)
  }

  /**
   * Markers follow each other at doubling intervals, so that they cannot outrun a slow server. When the server may have
   * restarted (`eager`) the interval is short, but it grows even then, as every one of many short runs is eager.
   */
  isOverdue(shift: Shift, marker: Marker, eager: boolean): boolean {
    const hurried = eager && shift.awaited
    const usual = Math.min(2 * (this.perEpisode ?? 0), MARKER_MS)
    const patience = Math.max(this.patience(shift, hurried), usual) + marker.behind * USUAL_PACE_MS
    const interval = Math.min(patience * 2 ** marker.earlier, Math.max(patience, eager ? MARKER_MS : 15 * MINUTE))
    return shift.now() - this.#busySince(marker, shift.now()) >= interval
  }
}
