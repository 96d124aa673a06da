import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { statOf } from './folders.ts'
import { fields, parseOrUndefined } from './json.ts'
import { markUndone, type Message, MOST_PART_BYTES } from './message.ts'
import { inTimeOrder } from './normalise-v1.ts'
import { assembleV1, type Loaded } from './read-v1.ts'
import { type SessionHeader, sessionHeader } from './session.ts'
import { BeingWritten, type Excerpt, type Store, UnreadableSession } from './store.ts'
import { namesIn } from './stores.ts'

/** A file is rewritten in place, so for a moment it is not valid. */
const WRITING_MS = 1000

/** The tree of JSON files that versions before 1.2 write. Sessions are small here, so they are always read whole. */
export class LegacyStore implements Store {
  readonly #root: string
  #files: Map<string, string> | undefined

  constructor(root: string) {
    this.#root = root
  }

  identity(): string {
    return String(statOf(this.#root)?.ino)
  }

  /** Nothing tells of a file that is rewritten in place, so the tree may always have changed. */
  version(): string {
    return String(performance.now())
  }

  #listFiles(): Map<string, string> {
    const files = namesIn(join(this.#root, 'session')).flatMap((project) => this.#jsonFiles('session', project))
    return (this.#files = new Map(files.map((file) => [basename(file, '.json'), file])))
  }

  stamps(): Map<string, string> {
    // Session ids count down with time.
    const oldestFirst = [...this.#listFiles()].sort(([a], [b]) => (a < b ? 1 : -1))
    return new Map(oldestFirst.map(([id, file]) => [id, changeMark([file, join(this.#root, 'message', id)])]))
  }

  progress(open: string[]): Map<string, string> {
    return new Map(open.map((id) => [id, changeMark(this.#jsonFiles('message', id))]))
  }

  header(id: string): SessionHeader | undefined {
    const file = (this.#files ?? this.#listFiles()).get(id)
    if (!file || !statOf(file)) return undefined
    const session = load(file)
    if (typeof session === 'string') throw new UnreadableSession(`${file} is not valid JSON`)
    return sessionHeader({ ...session, id }, load(join(this.#root, 'project', `${basename(join(file, '..'))}.json`)))
  }

  read<Result>(id: string, _from: number, _output: boolean, digest: (excerpt: Excerpt) => Result): Result | undefined {
    const header = this.header(id)
    if (!header) return undefined
    // Parts of undone messages stay behind, so the walk starts from the messages.
    const messages = inTimeOrder(this.#jsonFiles('message', id).map((file) => this.#message(file, header.created)))
    return digest({ header, messages: markUndone(messages, header.undo), shape: '', tables: 'one' })
  }

  #message(file: string, sessionCreated: number): Message {
    const id = basename(file, '.json')
    const info = load(file)
    const parts = this.#jsonFiles('part', id).map(load)
    return assembleV1(id, typeof info === 'string' ? timeInId(id, sessionCreated) : 0, info, parts)
  }

  #jsonFiles(...path: string[]): string[] {
    const folder = join(this.#root, ...path)
    return namesIn(folder)
      .filter((name) => name.endsWith('.json'))
      .map((name) => join(folder, name))
  }

  close(): void {
    this.#files = undefined
  }
}

function changeMark(paths: string[]): string {
  return paths.map((path) => statOf(path)?.mtimeNs).join()
}

function load(file: string): Loaded {
  const size = statOf(file)?.size ?? 0
  if (size > MOST_PART_BYTES) return 'large'
  const value = size ? parseOrUndefined(readFileSync(file, 'utf8')) : undefined
  if (value) return fields(value)
  if (Math.abs(Date.now() - Number(statOf(file)?.mtimeMs)) < WRITING_MS)
    throw new BeingWritten(`${file} is being written`)
  return 'invalid'
}

/** An id holds its time modulo 2^36 ms. This is the first such time in the session's life. */
function timeInId(id: string, notBefore: number): number {
  const period = 2 ** 36
  const remainder = Number.parseInt(id.slice(4, 13), 16) || 0
  return remainder + Math.ceil((notBefore - remainder) / period) * period
}
