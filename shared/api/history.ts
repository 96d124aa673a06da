import * as z from 'zod/mini'
import type { Turn } from '../turn.ts'
import type { Counts, DeliveryState } from './delivery.ts'
import { limit, session, takes, time } from './method.ts'
import { offset, scope, type Tokens, type UsageFigures, type UsageRow } from './usage.ts'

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
  /** The id of the message, when the match is in tool output or reasoning. */
  message?: string
}

export interface ProjectSummary {
  name: string
  directory: string
  sessions: number
  turns: number
  created: number
  updated: number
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

export interface PartInfo {
  /** The id of its message. */
  message: string
  role: string
  time: number
  /** OpenCode's name for it: `text`, `reasoning`, `tool`, `file`, `patch` and so on. */
  type: string
  /** What was said; a tool's output or error; a file's name. */
  text: string
  tool?: string
  status?: string
  /** The tool's arguments, as JSON. */
  input?: string
}

export interface MessageInfo {
  id: string
  role: string
  time: number
  model: string | null
  cost: number | null
  tokens: Tokens | null
  error: string | null
  /** The type of each part. */
  parts: string[]
  text: string
}

export interface Inspection {
  session: SessionSummary
  /** The store's path or the server's address. */
  source: string
  resumeCommand: string
  /** What was first paid for in this session: a fork's copied turns count in its source. */
  usage: UsageFigures
  models: UsageRow[]
  tools: { tool: string; calls: number; failed: number }[]
  changedFiles: string[]
  todos: { content: string; status: string }[]
  plan: { path: string; text: string } | null
  children: SessionSummary[]
  delivery: Counts
}

export interface Resume {
  /** The folder to start in; null for a session on a server. */
  directory: string | null
  /** For `opencode`. */
  arguments: string[]
  /** Set when OpenCode would not find the session's store by itself. */
  variables: Record<string, string>
  /** All of that as one line for this system's shell. */
  command: string
}

export const SESSION_ORDERS = ['updated', 'created', 'title', 'turns', 'cost'] as const
export const HIT_TYPES = ['title', 'text', 'tool', 'reasoning'] as const
export const ROLES = ['user', 'assistant'] as const

const flag = z._default(z.boolean(), false)
const role = z.optional(z.enum(ROLES))
const store = { db: scope.db, channel: scope.channel }
const ofSession = {
  session,
  ...store,
  role,
  since: z.optional(time),
  before: z.optional(time),
  offset,
  limit: limit(1_000_000),
}

export const history = {
  dbs: takes(() => store).returns<StoreInfo[]>(),
  historyProjects: takes(() => ({ ...scope, offset, limit: limit(1_000_000) })).returns<ProjectSummary[]>(),
  /** Without `project` it searches everything. The last word is a prefix, unless a space follows it. */
  search: takes(() => ({
    query: z.string().check(z.maxLength(2000, 'must be at most 2,000 characters')),
    ...scope,
    role,
    type: z.optional(z.enum(HIT_TYPES)),
    /** Also scans tool output and reasoning, in the stores. */
    tools: flag,
    /** Ranks by any of the words, for a question in plain language. */
    anyWord: flag,
    offset,
    limit: limit(20),
  })).returns<Hit[]>(),
  /** The most recently updated first. */
  sessions: takes(() => ({ ...scope, sort: z.optional(z.enum(SESSION_ORDERS)), offset, limit: limit(50) })).returns<
    SessionSummary[]
  >(),
  countSessions: takes(() => scope).returns<number>(),
  transcript: takes(() => ({ session, ...store })).returns<Transcript>(),
  messages: takes(() => ofSession).returns<MessageInfo[]>(),
  parts: takes(() => ({ ...ofSession, type: z.optional(z.string()), message: z.optional(z.string()) })).returns<
    PartInfo[]
  >(),
  inspect: takes(() => ({ session, ...store })).returns<Inspection>(),
  /** The session that `opencode -c` would continue in that folder. */
  latest: takes(() => ({
    directory: scope.directory,
    project: scope.project,
    ...store,
  })).returns<SessionSummary | null>(),
  resumeSession: takes(() => ({ session, ...store, fork: flag })).returns<Resume>(),
}
