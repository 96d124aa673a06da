// Names and descriptions stay in users' graphs for good. docs/what-is-sent.md has the format: change it only by adding.
import { createHash } from 'node:crypto'

/** A place in a turn is `step * STEP + offset`, the offset counting UTF-16 units of a step too long for one episode. */
export const STEP = 1e9

/** The part of one turn that an episode holds. */
export interface Span {
  key: string
  /** Goes up when the turn is sent anew, after a reingest or a redo. */
  revision: number
  start: number
  end: number
}

export interface EpisodeKeys {
  /** `undone` is a correction, which withdraws its turns up to the revisions given. */
  kind: 'turns' | 'undone'
  session: string
  spans: Span[]
}

const FORMAT = 'opencode-memory/1'
const MARKER = 'opencode-memory marker '
const NAME = /^(.+) \d+-[\da-f]{6} [\da-f]{8}$/
const SPAN = /^(\d+-[\da-f]{6}):(\d{1,6})(?:\.(\d{1,9}))?-(\d{1,6})(?:\.(\d{1,9}))?(?:r(\d{1,6}))?$/

const place = (at: number) => `${Math.floor(at / STEP)}${at % STEP ? `.${at % STEP}` : ''}`
const spanText = ({ key, start, end, revision }: Span) =>
  `${key}:${place(start)}-${place(end)}${revision ? `r${revision}` : ''}`

/** The same keys give the same name on every machine, and other keys another. */
export function nameEpisode({ kind, session, spans }: EpisodeKeys): { name: string; description: string } {
  const description = [FORMAT, kind, ...spans.map(spanText)].join(' ')
  const digest = createHash('sha256').update(description).digest('hex').slice(0, 8)
  return { name: `${session} ${spans[0]!.key} ${digest}`, description }
}

/** Null for a marker, and for an episode that someone else wrote. */
export function parseEpisode({ name, description }: { name: string; description: string }): EpisodeKeys | null {
  const session = NAME.exec(name)?.[1]
  const [format, kind, ...words] = description.split(' ')
  if (!session || format !== FORMAT || (kind !== 'turns' && kind !== 'undone') || !words.length) return null
  const spans: Span[] = []
  for (const word of words) {
    const [, key, step, offset = 0, endStep, endOffset = 0, revision = 0] = SPAN.exec(word) ?? []
    if (!key) return null
    const [start, end] = [Number(step) * STEP + Number(offset), Number(endStep) * STEP + Number(endOffset)]
    spans.push({ key, revision: Number(revision), start, end })
  }
  return { kind, session, spans }
}

export const nameMarker = (id: string) => ({ name: MARKER + id, description: `${FORMAT} marker` })

export const isMarker = (name: string) => name.startsWith(MARKER)
