import { setImmediate, setTimeout } from 'node:timers/promises'
import { indexingNote } from '../../memory/notes.ts'
import { faultsOf, openSessions, readingOf, type Source, stampsRead } from '../../memory/sessions-read.ts'
import { RESULT, resultCode } from '../../memory/sqlite.ts'
import { fingerprintOf, type StoreFile } from '../../opencode/stores.ts'
import { loadRedactor } from '../../redact/index.ts'
import type { Context } from '../context.ts'
import { markDeleted } from './purge.ts'
import { type Request, StoreBatch } from './store-batch.ts'
import { StoreFailure, StoreLink, unlessStoreFails } from './store-link.ts'
import { failureProblem, rowsProblem, setStoreProblem } from './store-problems.ts'

/** Sessions in one transaction. After each, live turns and the event loop get their turn. */
const BATCH = 64
/** Below this many sessions, starting a thread takes longer than it saves. */
const THREAD_FROM = 200
const ATTEMPTS = 4
const RETRY_MS = 100
/** A thread that is starting, or has a long session, keeps live turns waiting no longer than this. */
const THREAD_WAIT_MS = 40

const comesSoon = (result: Promise<unknown>) =>
  Promise.race([result.then(() => true), setTimeout(THREAD_WAIT_MS, false, { ref: false })])

/** Runs between batches, and stops the sweep by giving false. */
type Between = () => Promise<boolean> | boolean
type Ending = 'done' | 'again' | 'stopped'

/** Brings the memory in line with one store. */
export class StoreReader {
  readonly link: StoreLink
  /** What it cost to find out which sessions had changed. */
  listingMs = 0
  readonly #context: Context
  /** The size of the present sweep, kept over its attempts so that its progress only rises. */
  #total = 0
  #progress = new Map<string, string>()

  constructor(context: Context, file: StoreFile) {
    this.#context = context
    this.link = new StoreLink(file)
  }

  /** Reads every session that has changed. Returns whether it got through. */
  async sweep(between: Between = () => true): Promise<boolean> {
    try {
      return await this.#attempts(between)
    } finally {
      this.#total = 0
      indexingNote.write(this.#context.memory, null)
    }
  }

  async #attempts(between: Between): Promise<boolean> {
    const { path } = this.link.file
    for (let attempt = 1; ; attempt++) {
      try {
        const ending = await this.#sweep(between, attempt > 1)
        if (ending !== 'again' || attempt === ATTEMPTS) return ending === 'done'
      } catch (error) {
        if (!(error instanceof StoreFailure)) throw error
        if (attempt === ATTEMPTS || resultCode(error.cause) !== RESULT.busy) {
          setStoreProblem(this.#context.memory, path, failureProblem(path, error.cause))
          return false
        }
      }
      if (attempt > 1) await setTimeout(RETRY_MS)
    }
  }

  async #sweep(between: Between, undos: boolean): Promise<Ending> {
    const { memory } = this.#context
    const config = this.#context.config()
    const { state, settled } = fingerprintOf(this.link.file)
    const source = this.link.source(memory)
    const queue = this.#changed(source)
    const ending = queue.length ? await this.#readAll(source, queue, between, undos) : 'done'
    if (ending !== 'done') return ending
    if (this.#context.config() !== config) return 'again'
    setStoreProblem(memory, source.address, rowsProblem(source.address, faultsOf(memory, source)))
    const noted = () => memory.value('SELECT 1 FROM source WHERE id = ? AND fingerprint = ?', source.id, state)
    if (settled && !noted()) memory.run('UPDATE source SET fingerprint = ? WHERE id = ?', state, source.id)
    return 'done'
  }

  #changed(source: Source): Request[] {
    const { memory } = this.#context
    const started = performance.now()
    // In this order, a session that another process reads in between is not taken for deleted.
    const read = stampsRead(memory, source)
    const stamps = this.link.ask((store) => store.stamps())
    // An open turn can end without a change of stamp: by silence, or in an early version by an abort.
    const open = new Set(openSessions(memory, source))
    const changed = [...stamps].filter(([id, stamp]) => open.has(id) || stamp !== read.get(id))
    const deleted = [...read.keys()].filter((id) => !stamps.has(id))
    this.listingMs = performance.now() - started
    if (deleted.length) memory.transaction(() => deleted.forEach((id) => this.#noteDeletion(source, id)))
    // Known sessions go first, as they are what shows that a repository has a new id.
    return [...changed.filter(([id]) => read.has(id)), ...changed.filter(([id]) => !read.has(id))]
  }

  /** The copy in a legacy tree is left over from an import, and does not keep a session alive. */
  #noteDeletion(source: Source, id: string): void {
    const { memory } = this.#context
    memory.run('DELETE FROM reading WHERE source_id = ? AND opencode_id = ?', source.id, id)
    const elsewhere = memory.value(
      "SELECT 1 FROM source CROSS JOIN reading ON source_id = id WHERE kind = 'database' AND opencode_id = ?",
      id,
    )
    if (!elsewhere) markDeleted(this.#context, id)
  }

  /** With a thread, the next batch is read while this one is written. */
  async #readAll(source: Source, queue: Request[], between: Between, undos: boolean): Promise<Ending> {
    const { memory } = this.#context
    const total = (this.#total = Math.max(this.#total, queue.length))
    const thread =
      queue.length < THREAD_FROM ? undefined : (await import('./thread.ts')).startReadThread(this.link.file)
    const begin = (at: number, earlier?: StoreBatch) => {
      const batch = new StoreBatch(this.#context, this.link, source, queue.slice(at, at + BATCH), earlier)
      return { batch, results: thread?.read(batch.jobs) }
    }
    let retries = 0
    try {
      if (thread) indexingNote.write(memory, { done: total - queue.length, total })
      let next = begin(0)
      for (let end = BATCH; ; end += BATCH) {
        const { batch, results } = next
        const more = end < queue.length
        if (more) next = begin(end, batch)
        while (results && !(await comesSoon(results))) if (!(await between())) return 'stopped'
        const found = (await results) ?? batch.readHere(await loadRedactor())
        const done = total - queue.length + end - retries
        retries += batch.write(found, undos, () => more && indexingNote.write(memory, { done, total })).length
        if (!more) return retries ? 'again' : 'done'
        await setImmediate()
        if (!(await between())) return 'stopped'
        if (this.link.source(memory).id !== source.id) return 'again'
      }
    } finally {
      await thread?.close()
    }
  }

  /**
   * Reads only the sessions that are being written, without listing the others. A session that we have not met is left
   * to a sweep, unless one is under way. So is an undo. Returns whether a sweep is needed at once.
   */
  async readLive(sweeping: boolean): Promise<boolean> {
    const { memory } = this.#context
    const redact = await loadRedactor()
    const needsSweep = unlessStoreFails(() => {
      const source = this.link.source(memory)
      const open = openSessions(memory, source)
      const progress = this.link.ask((store) => store.progress(open))
      const moved = [...progress.keys()].filter((id) => progress.get(id) !== this.#progress.get(id))
      if (!sweeping && moved.some((id) => !readingOf(memory, source, id))) return true
      const batch = new StoreBatch(
        this.#context,
        this.link,
        source,
        moved.map((id) => [id]),
      )
      this.#progress = progress
      return batch.write(batch.readHere(redact), false).length > 0
    })
    return needsSweep ?? false
  }
}
