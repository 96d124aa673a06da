import type { Message } from './message.ts'
import type { SessionHeader } from './session.ts'

/** `both` once 2.x has copied a 1.x session; `api` for a 1.x conversation in `session_message`, which 2.x drops. */
export type Tables = 'one' | 'both' | 'api'

/** The conversation of a session from some time on. */
export interface Excerpt {
  header: SessionHeader
  /** In order, with undone ones flagged. */
  messages: Message[]
  /** The undo marks. When they change, an earlier cursor is void. */
  shape: string
  tables: Tables
  /** How many rows are older than this time. Absent where a session is always read whole. */
  countBefore?: (time: number) => number
}

/** What the readers of all formats offer. */
export interface Store {
  /** Changes when the store is replaced. */
  identity(): string
  /** Changes with every write, at once. */
  version(): string
  /** Every session, oldest first, with a stamp that changes when the session does. */
  stamps(): Map<string, string>
  /** A cheap look at these sessions and at those written last: a mark that changes when a turn may have ended. */
  progress(open: string[]): Map<string, string>
  header(id: string): SessionHeader | undefined
  /** Runs `digest` on one consistent state of the session. Undefined when the session is gone. */
  read<Result>(id: string, from: number, withOutput: boolean, digest: (excerpt: Excerpt) => Result): Result | undefined
  close(): void
}

export class UnknownFormat extends Error {}

/** It concerns one session, and the others are read. */
export class UnreadableSession extends Error {}

/** The session cannot be read at this moment, but soon. */
export class BeingWritten extends Error {}
