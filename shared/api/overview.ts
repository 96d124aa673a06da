import * as z from 'zod/mini'
import type { Problem } from '../problem.ts'
import type { State } from '../status.ts'
import type { BackfillProgress, Budget, Counts, Destination, Ingestion } from './delivery.ts'
import { directory, limit, takes, time } from './method.ts'

export interface ProjectStatus extends Counts {
  name: string
  directory: string
  group: string
  /** `run` is connected by an argument or a variable, until that run ends. */
  connection: 'connected' | 'run' | 'unconnected' | 'excluded'
  paused: boolean
  sessions: number
  turns: number
  lastActive: number | null
}

export interface Status {
  state: State
  sentence: string
  /** Whether an engine is capturing and sending. */
  running: boolean
  /** `true` until resumed, or the time at which the pause ends. */
  paused: boolean | number
  firstRun: boolean
  /** Sessions read so far, during a large catch-up. */
  indexing: { done: number; total: number } | null
  destination: Destination
  budget: Budget
  backfill: BackfillProgress | null
  totals: Counts & { sessions: number; turns: number }
  /** Every known project, the most recently active first. */
  projects: ProjectStatus[]
  problems: Problem[]
  recent: Ingestion[]
}

export const LOG_STATUSES = [
  'queued',
  'sent',
  'confirmed',
  'retrying',
  'parked',
  'withdrawn',
  'problem',
  'resolved',
] as const

export interface LogEntry {
  id: number
  time: number
  status: (typeof LOG_STATUSES)[number]
  directory: string | null
  session: string | null
  title: string | null
  episode: string | null
  cause: string
}

export type AddResult =
  | { result: 'connected' | 'already connected'; project: ProjectStatus }
  /** The folder is only a parent of projects, so nothing was connected. */
  | { result: 'choose'; choices: ProjectStatus[] }

export const overview = {
  status: takes(() => ({})).returns<Status>(),
  /** Newest first. `before` is the id of the last entry of the previous page. */
  log: takes(() => ({
    directory: z.optional(directory),
    session: z.optional(z.string()),
    status: z.optional(z.enum(LOG_STATUSES)),
    text: z.optional(z.string()),
    since: z.optional(time),
    before: z.optional(z.int()),
    limit: limit(100),
  })).returns<LogEntry[]>(),
}

export const projects = {
  /** Connects a project from now on. It also lifts an exclusion. */
  add: takes(() => ({ directory, group: z.optional(z.string()) })).returns<AddResult>(),
  /** Disconnects a project, or lifts its exclusion. Its history stays searchable. */
  remove: takes(() => ({ directory })).returns<ProjectStatus>(),
  /** Stops reading a project, and purges what is indexed or queued of it. */
  exclude: takes(() => ({ directory })).returns<ProjectStatus>(),
  setGroup: takes(() => ({ directory, group: z.string() })).returns<ProjectStatus>(),
  /** Stops sending, for one project or for all. `until` applies to all only. */
  pause: takes(() => ({ directory: z.optional(directory), until: z.optional(time) })).returns<null>(),
  resume: takes(() => ({ directory: z.optional(directory) })).returns<null>(),
}
