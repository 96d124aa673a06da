import type { Project } from '../../memory/projects.ts'
import { type Reading, readingOf, type Source, UNREAD } from '../../memory/sessions-read.ts'
import { sessionRow } from '../../memory/sessions.ts'
import type { Sqlite } from '../../memory/sqlite.ts'
import type { SessionHeader } from '../../opencode/session.ts'
import type { Store } from '../../opencode/store.ts'
import type { Redact } from '../../redact/index.ts'
import type { Context } from '../context.ts'
import { Batch } from './batch.ts'
import type { Findings } from './prepare.ts'
import { type Job, type JobResult, readSession, setback } from './read-session.ts'
import type { StoreLink } from './store-link.ts'
import { undoneTurns } from './write-turns.ts'

/** Without a stamp it is a live look, after which the next sweep reads the session once more. */
export type Request = [id: string, stamp?: string]

/** Some sessions of a store, in three steps: decide what to read, read it (here or in a thread), write it. */
export class StoreBatch {
  readonly jobs: Job[] = []
  readonly #link: StoreLink
  readonly #memory: Sqlite
  readonly #source: Source
  readonly #batch: Batch
  readonly #plans: { project: Project; last: Reading; stamp: string }[] = []
  readonly #postponed: string[] = []

  /** `earlier` is a batch that is not written yet, and may hold the parents of these sessions. */
  constructor(context: Context, link: StoreLink, source: Source, requests: Request[], earlier?: StoreBatch) {
    this.#link = link
    this.#memory = context.memory
    this.#source = source
    this.#batch = new Batch(context, source, earlier && earlier.#batch)
    for (const [id, stamp = ''] of requests) {
      const last = readingOf(context.memory, source, id) ?? UNREAD
      const header = link.ask((store) => headerOf(store, id))
      if ('kind' in header) {
        this.#setBack(id, header, { ...last, stamp })
        continue
      }
      const { project, withheld, terms } = this.#batch.admit(header)
      if (!withheld) {
        this.jobs.push({ ...terms, id, cursor: last.cursor })
        this.#plans.push({ project, last, stamp })
      } else if (stamp || last === UNREAD) this.#batch.withhold(id, project, withheld, { ...last, stamp })
    }
  }

  readHere(redact: Redact): JobResult[] {
    return this.jobs.map((job) => this.#link.ask((store) => readSession(store, job, redact)))
  }

  /**
   * Returns the sessions that must be tried again. Until `undos` are allowed, those with an undone turn are among them:
   * a fork that is not read yet may hold that turn, and it must not be taken back only to be sent again.
   */
  write(results: JobResult[], undos: boolean, alongside?: () => void): string[] {
    for (const [index, result] of results.entries()) {
      const { project, last, stamp } = this.#plans[index]!
      if (result.kind !== 'read') {
        this.#setBack(this.jobs[index]!.id, result, { ...last, stamp })
        continue
      }
      const { header, findings, cursor } = result
      if (!undos && this.#hasUndo(header.id, findings)) {
        this.#postponed.push(header.id)
        continue
      }
      const { from, due, finished } = findings
      const stillRunning = last.due !== null && due !== null && from > 0 && !finished.length
      // Neither is worth a write to the disk.
      if (stamp ? stamp === last.stamp && due !== null && due === last.due : stillRunning) continue
      const reading = { ...last, stamp, cursor, due, fault: findings.fault ?? (from ? last.fault : null) }
      const left = last.cursor?.tables === cursor.tables ? undefined : last.cursor?.tables
      // Once 2.x has copied a session, deleting it in either line removes only that line's copy.
      this.#batch.add(header, project, findings, reading, { deleted: left === 'both', dropped: left === 'api' })
    }
    return [...this.#postponed, ...this.#batch.commit(alongside)]
  }

  #hasUndo(id: string, findings: Findings): boolean {
    const row = sessionRow(this.#memory, id)
    return !!row && undoneTurns(this.#memory, this.#source, row.id, findings).length > 0
  }

  #setBack(id: string, result: JobResult, reading: Reading): void {
    if (result.kind === 'later') this.#postponed.push(id)
    if (result.kind === 'unreadable') this.#batch.skip(id, { ...reading, cursor: null, due: null, fault: result.fault })
  }
}

function headerOf(store: Store, id: string): SessionHeader | JobResult {
  try {
    return store.header(id) ?? { kind: 'gone' }
  } catch (error) {
    return setback(error)
  }
}
