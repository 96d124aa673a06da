import { setImmediate } from 'node:timers/promises'
import { locateProject, projectById } from '../memory/projects.ts'
import {
  faultsOf,
  openSessions,
  openSource,
  readingOf,
  saveReading,
  type Source,
  UNREAD,
} from '../memory/sessions-read.ts'
import { sessionRow } from '../memory/sessions.ts'
import { sha1 } from '../opencode/repository.ts'
import { Agenda } from '../opencode/server/agenda.ts'
import type { ServerApi } from '../opencode/server/api.ts'
import { backoff } from '../opencode/server/backoff.ts'
import { Conversations } from '../opencode/server/conversations.ts'
import type { Hint } from '../opencode/server/events.ts'
import { failedWith, LIMITS, type Server } from '../opencode/server/link.ts'
import { notInStores } from '../opencode/server/local.ts'
import type { SessionHeader } from '../opencode/session.ts'
import { applyChoices } from './capture/choices.ts'
import { ingestSession, markDeleted, needsFetching } from './capture/ingest.ts'
import type { Context } from './context.ts'
import { runDirectories } from './runs.ts'
import { setSessionsProblem } from './servers-problems.ts'

/** Each costs the server an instance, and us a socket. */
const MOST_DIRECTORIES = 100
const OVERLAP_MS = 60_000
const LONGEST_SESSION_RETRY_MS = 3_600_000
const FAILURES_BEFORE_PROBLEM = 3

/** Hashed, as a title may hold a secret. */
const stampOf = (header: SessionHeader) => sha1(JSON.stringify(header))

/** Brings the memory in line with the sessions of one server that no local store has. */
export class ServerReader {
  readonly #context: Context
  readonly #server: Server
  readonly #api: ServerApi
  readonly #limits: typeof LIMITS
  readonly #source: Source
  readonly #conversations: Conversations
  readonly #agenda = new Agenda()
  /** What listings found, oldest first. It waits behind the agenda. */
  readonly #backlog = new Map<string, SessionHeader>()
  readonly #deleted = new Set<string>()
  readonly #failing = new Map<string, { times: number; cause: string }>()
  #patience = FAILURES_BEFORE_PROBLEM
  #newest = 0

  constructor(context: Context, server: Server, api: ServerApi, limits = LIMITS) {
    this.#context = context
    this.#server = server
    this.#api = api
    this.#limits = limits
    this.#source = openSource(context.memory, server.url, 'server')
    this.#conversations = new Conversations(api)
  }

  /** Whether there is now something to do. */
  hear(hint: Hint): boolean {
    if (hint.kind === 'deleted') this.#deleted.add(hint.session)
    return this.#agenda.hear(hint, performance.now())
  }

  get next(): number {
    return this.#agenda.next
  }

  /** An event has come, and its session is about to be read. */
  get isSettling(): boolean {
    return this.#agenda.isSettling(performance.now())
  }

  /** The connected folders, with the subfolders and worktrees in which this server is known to have worked. */
  directories(): string[] {
    const context = this.#context
    const saved = context.config().projects.filter((choice) => choice.connectedAt !== undefined && !choice.excluded)
    const worked = context.memory
      .tuples<[string, number]>(
        'SELECT directory, project_id FROM session WHERE source = ? GROUP BY 1, 2 ORDER BY max(updated) DESC',
        this.#server.url,
      )
      .filter(([, project]) => context.connection(projectById(context.memory, project)!).connected)
    const named = runDirectories(context).filter((directory) => !this.#isExcluded(directory))
    const all = [...named, ...saved.map((choice) => choice.directory), ...worked.map(([directory]) => directory)]
    return [...new Set(all)].slice(0, MOST_DIRECTORIES).sort()
  }

  #isExcluded(directory: string): boolean {
    const project = locateProject(this.#context.memory, directory)
    return !!project && this.#context.connection(project).excluded
  }

  async readOnce(): Promise<void> {
    this.#patience = 1
    await this.list(true)
    for (const header of this.#backlog.values()) await this.#read(header.id, header)
  }

  async list(full: boolean): Promise<void> {
    const context = this.#context
    await applyChoices(context)
    // The server's clock may be ahead of ours or behind it.
    const since = full ? 0 : Math.max(0, Math.min(this.#newest, Date.now()) - OVERLAP_MS)
    const known = full ? this.#knownSessions() : []
    const { headers, complete } = await this.#api.sessions(since, this.directories())
    this.#newest = headers.reduce((newest, header) => Math.max(newest, header.updated), this.#newest)
    if (complete) await this.#markMissing(known, headers)

    const remote = new Set(
      notInStores(
        context.config(),
        headers.map((header) => header.id),
      ),
    )
    // Oldest first, which also puts a parent before its children.
    for (const header of headers.filter(({ id }) => remote.has(id)).sort((a, b) => a.created - b.created)) {
      const waitsForRetry = this.#failing.has(header.id)
      if (!waitsForRetry && needsFetching(context, this.#server.url, header, stampOf(header))) {
        this.#backlog.set(header.id, header)
      }
      await setImmediate()
    }
    // The end of an aborted or failed turn does not move the session's time.
    for (const id of openSessions(context.memory, this.#source)) {
      if (!this.#backlog.has(id) && !this.#failing.has(id)) this.#agenda.add(id, 0)
    }
    this.#conversations.release()
    this.#reportFaults()
  }

  #knownSessions(): [id: string, created: number][] {
    const sql = 'SELECT opencode_id, created FROM session WHERE source = ? AND NOT deleted'
    return this.#context.memory.tuples(sql, this.#server.url)
  }

  /** A new container at the same address lacks all earlier sessions. Only a gap after an older one is a deletion. */
  async #markMissing(known: [id: string, created: number][], listed: SessionHeader[]): Promise<void> {
    const present = new Set(listed.map((header) => header.id))
    const oldest = known.reduce((time, [id, created]) => (present.has(id) ? Math.min(time, created) : time), Infinity)
    for (const [id] of known.filter(([id, created]) => !present.has(id) && created > oldest)) {
      // A session that is updated between two pages is on neither.
      if (!(await this.#api.session(id))) markDeleted(this.#context, id)
    }
  }

  /** Reads one session. Returns false if none is waiting. */
  async readNext(): Promise<boolean> {
    const announced = this.#agenda.take(performance.now())
    const [listed] = this.#backlog.values()
    if (announced) await this.#read(announced)
    else if (listed) await this.#read(listed.id, listed)
    return !!(announced ?? listed)
  }

  async #read(id: string, listed?: SessionHeader): Promise<void> {
    this.#backlog.delete(id)
    try {
      await this.#ingest(id, listed)
      this.#failing.delete(id)
    } catch (error) {
      if (!failedWith(error, 'reply', 'unreachable', 'absent')) throw error
      // If the server answers other requests, the fault lies with this session, which must not hold up the rest.
      await this.#api.ping()
      const times = (this.#failing.get(id)?.times ?? 0) + 1
      this.#failing.set(id, { times, cause: `the server ${error.message}` })
      this.#agenda.add(id, performance.now() + backoff(times, this.#limits.firstRetryMs, LONGEST_SESSION_RETRY_MS))
    }
    this.#reportFaults()
  }

  async #ingest(id: string, listed?: SessionHeader): Promise<void> {
    const context = this.#context
    const { url } = this.#server
    if (this.#deleted.delete(id)) {
      if (sessionRow(context.memory, id)?.source === url) markDeleted(context, id)
      return this.#stopWaitingFor(id)
    }
    if (!listed && !notInStores(context.config(), [id]).length) return this.#stopWaitingFor(id)
    const header = listed ?? (await this.#api.session(id)) ?? (await this.#findInListing(id))
    if (!header) return this.#stopWaitingFor(id)
    // Asked again just before the fetch, as the settings may have changed. An event counts even if the stamp is the same.
    if (!needsFetching(context, url, header, listed ? stampOf(header) : 'announced')) return
    await ingestSession(context, url, header, await this.#conversations.read(id, !listed), stampOf(header))
  }

  /** For a server that has no route for one session. */
  async #findInListing(id: string): Promise<SessionHeader | undefined> {
    if (this.#api.version) return undefined
    return (await this.#api.sessions(0, this.directories())).headers.find((header) => header.id === id)
  }

  #stopWaitingFor(id: string): void {
    const { memory } = this.#context
    const reading = readingOf(memory, this.#source, id)
    if (!reading || (reading.due === null && !reading.fault)) return
    saveReading(memory, this.#source, id, { ...UNREAD, revision: reading.revision + 1 })
  }

  #reportFaults(): void {
    const { memory } = this.#context
    const lasting = [...this.#failing].filter(([, { times }]) => times >= this.#patience)
    const faults = lasting.map(([id, { cause }]): [string, string] => [id, cause])
    setSessionsProblem(memory, this.#server, [...faults, ...faultsOf(memory, this.#source)])
  }
}
