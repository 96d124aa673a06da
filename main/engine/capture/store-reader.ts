import { setImmediate, setTimeout } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import { indexingNote } from '../../memory/notes.ts'
import {
  faultsOf,
  openSessions,
  openSource,
  type Reading,
  readingOf,
  type Source,
  stampsRead,
  UNREAD,
} from '../../memory/sessions-read.ts'
import { RESULT, resultCode } from '../../memory/sqlite.ts'
import { statOf } from '../../opencode/folders.ts'
import { openStore } from '../../opencode/open-store.ts'
import { BeingWritten, type Store, UnreadableSession } from '../../opencode/store.ts'
import { fingerprintOf, type StoreFile } from '../../opencode/stores.ts'
import { loadRedactor, type Redact } from '../../redact/index.ts'
import type { Context } from '../context.ts'
import { Batch } from './batch.ts'
import { markDeleted } from './purge.ts'
import { readSession } from './read-session.ts'
import { failureProblem, rowsProblem, setStoreProblem } from './store-problems.ts'

/** How long sessions are read before they are written, and the event loop gets its turn. */
const BATCH_MS = 60
const ATTEMPTS = 3
const RETRY_MS = 100

/** Sets what went wrong in the store apart from what goes wrong in the memory, which is not the store's problem. */
class StoreFailure extends Error {}

/** Brings the memory in line with one store. */
export class StoreReader {
  readonly file: StoreFile
  /** What it cost to find out which sessions had changed. */
  listingMs = 0
  readonly #context: Context
  #open: { store: Store; fileState: string } | undefined
  #progress = new Map<string, string>()

  constructor(context: Context, file: StoreFile) {
    this.#context = context
    this.file = file
  }

  #ask<Result>(question: (store: Store) => Result): Result {
    try {
      this.#open ??= { fileState: this.#fileState(), store: openStore(this.file) }
      return question(this.#open.store)
    } catch (cause) {
      throw new StoreFailure('', { cause })
    }
  }

  #fileState(): string {
    const file = statOf(this.file.path)
    return `${file?.ino}:${file?.mtimeNs}`
  }

  #source(): Source {
    // A connection goes on showing a file that has been replaced.
    if (this.#open?.fileState !== this.#fileState()) this.close()
    const identity = this.#ask((store) => store.identity())
    return openSource(this.#context.memory, this.file.path, this.file.kind, identity)
  }

  /** Undefined while the store is closed. */
  version(): string | undefined {
    return this.#reporting(() => this.#open && this.#ask((store) => store.version()))
  }

  /** An open connection would keep OpenCode from removing its WAL when it exits. */
  close(): void {
    this.#open?.store.close()
    this.#open = undefined
  }

  #reporting<Result>(work: () => Result): Result | undefined {
    try {
      return work()
    } catch (error) {
      if (!(error instanceof StoreFailure)) throw error
      this.close()
      return undefined
    }
  }

  /** Reads every session that has changed. `between` runs after each batch, and stops it by giving false. */
  async sweep(between: () => Promise<boolean> | boolean = () => true): Promise<boolean> {
    for (let attempt = 1; ; attempt++) {
      try {
        const outcome = await this.#sweep(between)
        if (outcome !== 'again' || attempt === ATTEMPTS) return outcome === 'done'
      } catch (error) {
        if (!(error instanceof StoreFailure)) throw error
        this.close()
        if (attempt === ATTEMPTS || resultCode(error.cause) !== RESULT.busy) {
          setStoreProblem(this.#context.memory, this.file.path, failureProblem(this.file.path, error.cause))
          return false
        }
      }
      await setTimeout(RETRY_MS)
    }
  }

  async #sweep(between: () => Promise<boolean> | boolean): Promise<'done' | 'again' | 'stopped'> {
    const { memory } = this.#context
    const started = performance.now()
    const config = this.#context.config()
    const fingerprint = fingerprintOf(this.file)
    const source = this.#source()
    // In this order, a session that another process reads in between is not taken for deleted.
    const read = stampsRead(memory, source)
    const stamps = this.#ask((store) => store.stamps())
    const now = Date.now()
    const due = new Set(openSessions(memory, source).flatMap(([id, time]) => (time <= now ? id : [])))
    const changed = [...stamps.keys()].filter((id) => due.has(id) || stamps.get(id) !== read.get(id))
    // Known sessions go first, as they are what shows that a repository has a new id.
    const queue = [...changed.filter((id) => read.has(id)), ...changed.filter((id) => !read.has(id))]
    this.listingMs = performance.now() - started
    for (const id of read.keys()) if (!stamps.has(id)) this.#forgetDeleted(source, id)

    let overtaken = 0
    let reported = false
    try {
      for (let done = 0; done < queue.length;) {
        const redact = await loadRedactor()
        const batch = new Batch(this.#context, source)
        const deadline = performance.now() + BATCH_MS
        do {
          const id = queue[done++]!
          if (!this.#add(batch, source, id, stamps.get(id), redact)) overtaken++
        } while (done < queue.length && performance.now() < deadline)
        reported ||= done < queue.length
        overtaken += batch.commit(() => reported && indexingNote.write(memory, { done, total: queue.length })).length
        if (done === queue.length) break
        await setImmediate()
        if (!(await between())) return 'stopped'
        if (this.#source().id !== source.id) return 'again'
      }
    } finally {
      if (reported) indexingNote.write(memory, null)
    }
    if (overtaken || this.#context.config() !== config) return 'again'
    setStoreProblem(memory, source.address, rowsProblem(source.address, faultsOf(memory, source)))
    if (fingerprint.settled) {
      const values = { id: source.id, state: fingerprint.state }
      memory.run('UPDATE source SET fingerprint = :state WHERE id = :id AND fingerprint IS NOT :state', values)
    }
    return 'done'
  }

  /** The copy in a legacy tree is left over from an import, and does not keep a session alive. */
  #forgetDeleted(source: Source, id: string): void {
    const { memory } = this.#context
    memory.transaction(() => {
      memory.run('DELETE FROM reading WHERE source_id = ? AND opencode_id = ?', source.id, id)
      const elsewhere = memory.value(
        "SELECT 1 FROM source CROSS JOIN reading ON source_id = id WHERE kind = 'database' AND opencode_id = ?",
        id,
      )
      if (!elsewhere) markDeleted(this.#context, id)
    })
  }

  /**
   * Reads only the sessions that are being written, without listing the others. A session that we have not met is left
   * to a sweep, unless one is under way. Returns whether one is needed for that reason.
   */
  async readLive(sweeping: boolean): Promise<boolean> {
    const { memory } = this.#context
    const redact = await loadRedactor()
    const meetsNew = this.#reporting(() => {
      const source = this.#source()
      const open = openSessions(memory, source).map(([id]) => id)
      const progress = this.#ask((store) => store.progress(open))
      const moved = [...progress.keys()].filter((id) => progress.get(id) !== this.#progress.get(id))
      if (!sweeping && moved.some((id) => !readingOf(memory, source, id))) return true
      const batch = new Batch(this.#context, source)
      const postponed = moved.filter((id) => !this.#add(batch, source, id, undefined, redact))
      for (const id of [...postponed, ...batch.commit()]) progress.delete(id)
      this.#progress = progress
      return false
    })
    return meetsNew ?? true
  }

  /** Without a stamp, the next sweep reads the session once more. Returns false if it must be tried again. */
  #add(batch: Batch, source: Source, id: string, stamp: string | undefined, redact: Redact): boolean {
    const last = readingOf(this.#context.memory, source, id) ?? UNREAD
    const reading = { ...last, stamp: stamp ?? '' }
    try {
      const header = this.#ask((store) => store.header(id))
      const admission = header && batch.admit(header)
      if (admission?.withheld) {
        if (stamp || last === UNREAD) batch.withhold(id, admission.project, admission.withheld, reading)
        return true
      }
      const found =
        admission && this.#ask((store) => readSession(store, id, last.cursor, batch.config.includeToolOutput))
      if (!found) return true
      const { turns, from, cursor, due } = found
      if (!stamp && isStillRunning(last, found)) return true
      const fault = found.fault ?? (from ? last.fault : null)
      // Once 2.x has copied a session, deleting it in either line removes only that line's copy.
      const deleted = cursor.copies < (last.cursor?.copies ?? 0)
      const update = { turns, from, deleted, complete: !found.fault, reading: { ...reading, cursor, due, fault } }
      batch.add(found.header, admission, update, redact)
      return true
    } catch (error) {
      const cause = error instanceof StoreFailure ? error.cause : undefined
      if (cause instanceof BeingWritten) return false
      if (!(cause instanceof UnreadableSession) && resultCode(cause) !== RESULT.corrupt) throw error
      batch.skip(id, { ...reading, cursor: null, due: null, fault: messageOf(cause) })
      return true
    }
  }
}

/** Then there is nothing to write that the next sweep will not. */
function isStillRunning(last: Reading, { turns, from }: { turns: { outcome: unknown }[]; from: number }): boolean {
  return last.due !== null && from > 0 && turns.every((turn) => !turn.outcome)
}
