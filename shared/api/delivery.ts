import * as z from 'zod/mini'
import { directory, session, takes, time } from './method.ts'

export type ServerKind = 'rest' | 'mcp' | 'episodes' | 'builtin'
export type DeliveryState = 'queued' | 'sent' | 'confirmed' | 'parked'

/** Turns, by the state of their delivery to the current destination. */
export type Counts = Record<DeliveryState, number>

export interface Destination {
  /** The server's address; `builtin`; or `none` when memory stays on this computer. */
  server: string
  /** Null until the server has been identified. */
  kind: ServerKind | null
  /** False where reading back is impossible, so that *sent* is the last state. */
  confirms: boolean
  /** What a server that is being installed or started is doing. */
  starting: string | null
}

/** Estimated LLM tokens for today. */
export interface Budget {
  used: number
  cap: number | null
}

export interface BackfillProgress {
  /** Turns. */
  done: number
  total: number
  secondsLeft: number | null
}

/** A session's latest delivery. */
export interface Ingestion {
  session: string
  title: string
  directory: string
  state: DeliveryState
  turns: number
  time: number
}

export interface Estimate {
  sessions: number
  turns: number
  episodes: number
  bytes: number
  tokens: number
  /** Dollars at the price of `model`, or null when that has no known price. */
  cost: number | null
  model: string
  seconds: number
  /** How many days the daily cap spreads it over. */
  days: number
}

export interface EpisodePreview {
  name: string
  group: string
  body: string
  state: DeliveryState | 'not queued'
}

/** What taking back did, or with `dryRun` would do. `consequence` says what is left in the graph. */
export interface TakeBack {
  sessions: number
  turns: number
  consequence: string
  /** The built-in server has episodes to delete, which takes a running engine. */
  pending?: boolean
}

const dryRun = z._default(z.boolean(), false)

export const delivery = {
  /** Queues history that the destination lacks. Without `directory` it covers every connected project. */
  backfill: takes(() => ({
    directory: z.optional(directory),
    since: z.optional(time),
    before: z.optional(time),
    dryRun,
  })).returns<Estimate>(),
  cancelBackfill: takes(() => ({ directory: z.optional(directory) })).returns<{ turns: number }>(),
  preview: takes(() => ({ session })).returns<EpisodePreview[]>(),
  reingest: takes(() => ({ session, dryRun })).returns<TakeBack>(),
  forget: takes(() => ({ session: z.optional(session), directory: z.optional(directory), dryRun })).returns<TakeBack>(),
  /** Queues parked episodes again, and tries the server at once. */
  retry: takes(() => ({})).returns<{ episodes: number }>(),
}
