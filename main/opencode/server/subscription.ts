import { type Hint, hintOf } from './events.ts'
import { asServerError, failedWith, type Link, type ServerError } from './link.ts'
import { openStream, type Stream } from './stream.ts'

export interface Subscriber {
  onHint(hint: Hint): void
  /** A frame could not be read, so anything may have happened. */
  onGarbled(): void
  onBroken?(): void
}

/** 1.x decodes this parameter twice. */
export function directoryQuery(directory: string): string {
  return `directory=${encodeURIComponent(directory.replaceAll('%', '%25'))}`
}

/** A server's events: on one stream where it has one for everything, else on one for each directory asked for. */
export class Subscription {
  /** Why events no longer arrive. */
  broken: ServerError | undefined
  readonly #link: Link
  readonly #subscriber: Subscriber
  /** Null while one stream carries everything. */
  #byDirectory: Map<string, Stream> | null = null

  constructor(link: Link, subscriber: Subscriber) {
    this.#link = link
    this.#subscriber = subscriber
  }

  get needsDirectories(): boolean {
    return this.#byDirectory !== null
  }

  async open(path: string): Promise<void> {
    try {
      const { ended } = await this.#stream(path)
      ended.catch((error: unknown) => this.#break(error))
    } catch (error) {
      if (failedWith(error, 'absent') && path === '/global/event') this.#byDirectory = new Map()
      else this.#break(error)
    }
  }

  /** Subscribing starts an instance of OpenCode in that directory, so these are only ever connected ones. */
  async narrowTo(directories: string[]): Promise<void> {
    const streams = this.#byDirectory
    if (!streams) return
    for (const [directory, stream] of streams) {
      if (directories.includes(directory)) continue
      streams.delete(directory)
      stream.close()
    }
    for (const directory of directories.filter((directory) => !streams.has(directory))) {
      try {
        const stream = await this.#stream(`/event?${directoryQuery(directory)}`)
        streams.set(directory, stream)
        stream.ended.catch((error: unknown) => streams.get(directory) === stream && this.#break(error))
      } catch (error) {
        // A folder that this server does not have is no reason to drop the others. The next listing tries it again.
        if (!failedWith(error, 'absent', 'reply')) return this.#break(error)
      }
    }
  }

  #stream(path: string): Promise<Stream> {
    return openStream(this.#link, path, (data) => {
      let hint: Hint | undefined
      try {
        hint = hintOf(data)
      } catch {
        this.#subscriber.onGarbled()
      }
      if (hint) this.#subscriber.onHint(hint)
    })
  }

  #break(error: unknown): void {
    this.broken ??= asServerError(error)
    this.#subscriber.onBroken?.()
  }
}
