import * as z from 'zod/mini'
import type { Turn } from '../turn.ts'
import type { DeliveryState } from './delivery.ts'
import { directory, limit, session, takes, time } from './method.ts'

export interface StoreInfo {
  path: string
  channel: string
  format: string
  bytes: number
  sessions: number
}

export interface Hit {
  session: string
  title: string
  directory: string
  /** The turn's key, or null when the title matched. */
  turn: string | null
  time: number
  preview: string
  /** Where the matches are in `preview`, as [start, end). */
  highlights: [number, number][]
}

export interface SessionSummary {
  id: string
  title: string
  directory: string
  project: string
  parent: string | null
  created: number
  updated: number
  turns: number
  archived: boolean
  deleted: boolean
}

export interface Transcript {
  session: SessionSummary
  resumeCommand: string
  turns: (Turn & { delivery: DeliveryState | null })[]
}

const filters = {
  /** A project's name, or any of its folders. */
  project: z.optional(directory),
  since: z.optional(time),
  before: z.optional(time),
  offset: z._default(z.int().check(z.gte(0)), 0),
}

export const history = {
  dbs: takes({}).returns<StoreInfo[]>(),
  /** Without `project` it searches everything. */
  search: takes({ query: z.string().check(z.maxLength(2000)), ...filters, limit: limit(20) }).returns<Hit[]>(),
  /** The most recently updated first. */
  sessions: takes({ ...filters, limit: limit(50) }).returns<SessionSummary[]>(),
  transcript: takes({ session }).returns<Transcript>(),
}
