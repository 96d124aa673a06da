import type { Message } from '../message.ts'
import { resumeTime, splitTurns } from '../turns.ts'
import type { ServerApi } from './api.ts'

const MOST_KEPT = 8
const KEPT_MS = 15 * 60_000

/** Fetches whole conversations. It keeps those being worked in, so that a new turn costs one page, not all of them. */
export class Conversations {
  readonly #api: ServerApi
  readonly #kept = new Map<string, { messages: Message[]; used: number }>()

  constructor(api: ServerApi) {
    this.#api = api
  }

  async read(id: string, keep: boolean): Promise<Message[]> {
    const known = this.#kept.get(id)?.messages
    const messages = (known && (await this.#extend(id, known))) ?? (await this.#api.messages(id, 0))
    if (this.#kept.delete(id) || keep) this.#kept.set(id, { messages, used: performance.now() })
    this.release()
    return messages
  }

  /** Undefined if the prompt at which the two would join is gone, as after an undo. */
  async #extend(id: string, known: Message[]): Promise<Message[] | undefined> {
    const from = resumeTime(splitTurns(known, 0, 0).turns)
    const joint = known.findIndex((message) => message.kind === 'prompt' && message.created === from)
    if (joint < 1) return undefined
    const tail = await this.#api.messages(id, from)
    const start = tail.findIndex((message) => message.id === known[joint]!.id)
    return start < 0 ? undefined : [...known.slice(0, joint), ...tail.slice(start)]
  }

  release(): void {
    for (const [id, { used }] of this.#kept) {
      if (this.#kept.size > MOST_KEPT || performance.now() - used > KEPT_MS) this.#kept.delete(id)
    }
  }
}
