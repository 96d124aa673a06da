import { isUpToDate, nextDue } from '../../memory/sessions-read.ts'
import { fingerprintOf, type StoreFile } from '../../opencode/stores.ts'
import type { Context } from '../context.ts'
import type { StoreReader } from './store-reader.ts'

/** Listing all sessions, which finds renames, undos and deletions, may take this share of the time. */
const SWEEP_SHARE = 1 / 200
const SWEEP_GAP_MS = { least: 300, most: 10_000, afterFailure: 3000 }
/** A commit can become visible after its last file event. A legacy tree gives no event for most writes. */
const UNSETTLED_MS = { database: 100, legacy: 1000 }

/** Decides when one store is read, and how much of it. */
export class Follower {
  readonly #context: Context
  readonly #file: StoreFile
  #reader: StoreReader | undefined
  #state: string
  #version: string | undefined
  #settled = true
  #behind = false
  #sweepAfter = 0

  constructor(context: Context, file: StoreFile) {
    this.#context = context
    this.#file = file
    this.#state = fingerprintOf(file).state
    this.review()
  }

  /** For when something other than the store has changed. */
  review(): void {
    this.#behind = !isUpToDate(this.#context.memory, this.#file.path, this.#state)
    this.#sweepAfter = 0
  }

  async #open(): Promise<StoreReader> {
    return (this.#reader ??= new (await import('./store-reader.ts')).StoreReader(this.#context, this.#file))
  }

  /** Takes in the turns that have just ended. */
  async look(sweeping: boolean): Promise<void> {
    const { state, settled } = fingerprintOf(this.#file)
    const version = this.#reader?.link.version()
    const changed = state !== this.#state || version !== this.#version
    this.#state = state
    this.#version = version
    this.#settled = settled
    this.#behind ||= changed
    if (changed && (await (await this.#open()).readLive(sweeping))) this.#sweepAfter = 0
    if (settled && !sweeping) this.close()
  }

  #untilSweep(): number {
    const untilDue = nextDue(this.#context.memory, this.#file.path) - Date.now()
    return Math.max(this.#behind ? 0 : untilDue, this.#sweepAfter - performance.now())
  }

  async sweepIfDue(between: () => Promise<boolean>): Promise<void> {
    if (this.#untilSweep() > 0) return
    const reader = await this.#open()
    this.#behind = false
    let done = false
    try {
      done = await reader.sweep(between)
    } finally {
      const { least, most, afterFailure } = SWEEP_GAP_MS
      this.#behind ||= !done
      const gap = done ? Math.min(Math.max(reader.listingMs / SWEEP_SHARE, least), most) : afterFailure
      this.#sweepAfter = performance.now() + gap
      if (this.#settled) this.close()
    }
  }

  /** How long it can be left alone if no file event comes. */
  patience(): number {
    return Math.min(this.#untilSweep(), this.#settled ? Infinity : UNSETTLED_MS[this.#file.kind])
  }

  close(): void {
    this.#reader?.link.close()
    this.#version = undefined
  }
}
