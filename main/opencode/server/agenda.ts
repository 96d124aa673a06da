import type { Hint } from './events.ts'

/** Events come in bursts: an abort sends two idles with its last writes between them. */
const SETTLE_MS = 100
/** Far more than a server ever has at work. Past it, events are ignored and the listing finds what they announced. */
const MOST_SESSIONS = 10_000

/** Which sessions to read, and when. Times are those of a clock that never jumps. */
export class Agenda {
  readonly #due = new Map<string, number>()
  readonly #busy = new Set<string>()

  /** Whether the hint has put a session on the agenda. */
  hear({ session, kind }: Hint, now: number): boolean {
    if (kind === 'idle' || kind === 'deleted') this.#busy.delete(session)
    if (this.#due.size + this.#busy.size >= MOST_SESSIONS) return false
    if (kind === 'busy') this.#busy.add(session)

    if (this.#busy.has(session)) {
      // It changes with every model call, and all of that is read at its idle.
      if (kind !== 'finished' || this.#due.get(session)! <= now + SETTLE_MS) return false
    } else if (kind === 'writing' && !this.#due.has(session)) return false
    // A fork is written row by row. Each row postpones the read, so that half a message is never taken for the whole.
    this.#due.set(session, now + SETTLE_MS)
    return true
  }

  /** An earlier time that is already set stays. */
  add(session: string, time: number): void {
    this.#due.set(session, Math.min(time, this.#due.get(session) ?? time))
  }

  /** Removes and returns a session whose time has come. */
  take(now: number): string | undefined {
    for (const [session, time] of this.#due) {
      if (time > now) continue
      this.#due.delete(session)
      return session
    }
    return undefined
  }

  isSettling(now: number): boolean {
    return this.next <= now + SETTLE_MS
  }

  get next(): number {
    return [...this.#due.values()].reduce((earliest, time) => Math.min(earliest, time), Infinity)
  }
}
