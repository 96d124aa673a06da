import * as z from 'zod/mini'
import { directory, limit, session, takes, time } from './method.ts'

export interface Tokens {
  input: number
  output: number
  reasoning: number
  cacheRead: number
  cacheWrite: number
}

export interface UsageFigures {
  /** As OpenCode recorded it, in dollars. */
  cost: number
  /** The same calls at API prices, or null when none of them has a price. */
  estimate: number | null
  /** Models that the estimate leaves out. */
  unpriced: string[]
  tokens: Tokens
  sessions: number
  /** Model calls; by tool, tool calls. */
  calls: number
  /** The mean time that a model call took. */
  completionMs: number | null
}

export interface UsageRow extends UsageFigures {
  /** `2027-01-02`, `2027-01-02 14`, `provider/model`, a folder, a tool, a session id, or `<weekday 0-6> <hour>`. */
  key: string
  label: string
}

export interface Usage {
  totals: UsageFigures
  rows: UsageRow[]
  /** What Graphiti's extraction has cost. `measured` is false where it is our estimate. */
  graphiti: { episodes: number; tokens: number; cost: number | null; measured: boolean }
}

export const USAGE_GROUPINGS = ['day', 'hour', 'model', 'project', 'tool', 'session', 'weekhour'] as const

/** The part of the history that a listing, a search or a report covers. Everything that is given must hold. */
export const scope = {
  /** A project's name, or any of its folders. */
  project: z.optional(directory),
  /** The folder of the caller. Its project, if it has one, is the scope when nothing else names a place. */
  here: z.optional(directory),
  /** Sessions that ran in this folder or beneath it. */
  directory: z.optional(directory),
  session: z.optional(session),
  /** A store's path. */
  db: z.optional(directory),
  channel: z.optional(z.string().check(z.trim())),
  archived: z.optional(z.boolean()),
  subagent: z.optional(z.boolean()),
  since: z.optional(time),
  before: z.optional(time),
}
export type Scope = z.infer<z.ZodMiniObject<typeof scope>>

export const offset = z._default(z.int().check(z.gte(0)), 0)

export const usage = {
  /** In this computer's time zone. Weekday 0 is Sunday. `offset` and `limit` leave the totals whole. */
  usage: takes(() => ({
    by: z._default(z.enum(USAGE_GROUPINGS), 'day'),
    ...scope,
    offset,
    limit: limit(1_000_000),
  })).returns<Usage>(),
}
