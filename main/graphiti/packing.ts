import type { Turn } from '../../shared/turn.ts'
import { type Span, STEP } from './episode-name.ts'
import { type Block, blocksOf, breakBefore } from './episode-text.ts'

/** A little under 8 KiB, as the REST server puts a few words in front. */
const EPISODE_BYTES = 8000
/** Keeps the description, which lists them, near 1 KB. */
export const MOST_TURNS = 40

export interface Part {
  turn: Turn
  span: Span
}

export interface Packed {
  head: string
  parts: Part[]
  bytes: number
}

interface Packing {
  headOf: (first: Turn) => string
  toolOutput: boolean
  limit?: number
}

/**
 * Packs parts of one session's turns into episodes, in order and only as far as asked. A turn is divided only if it
 * is too large for an episode of its own, and the same goes for a step.
 */
export function* pack(
  parts: Iterable<Part>,
  { headOf, toolOutput, limit = EPISODE_BYTES }: Packing,
): Generator<Packed> {
  let open: Packed | undefined
  for (const { turn, span } of parts) {
    for (let { start } = span; start < span.end;) {
      if (!open) {
        const head = headOf(turn)
        open = { head, parts: [], bytes: Buffer.byteLength(head) }
      }
      const previous = open.parts.at(-1)?.turn
      const used = open.bytes + breakBefore(turn, previous).length
      const { end, bytes } = fit(turn, { start, end: span.end }, limit - used, toolOutput)
      const whole = end === span.end && used + bytes <= limit
      const joins = whole && open.parts.length < MOST_TURNS && previous?.key !== turn.key
      if (!previous || joins) {
        open.parts.push({ turn, span: { ...span, start, end } })
        open.bytes = used + bytes
        start = end
      }
      if (start < span.end) {
        yield open
        open = undefined
      }
    }
  }
  if (open) yield open
}

/** How much of a span fits in `room` bytes. It is never nothing, so a first step that is too large is cut. */
function fit(turn: Turn, span: Pick<Span, 'start' | 'end'>, room: number, toolOutput: boolean) {
  let bytes = 0
  for (const block of blocksOf(turn, span, toolOutput)) {
    const size = block.label.length + (block.text.length > room ? Infinity : Buffer.byteLength(block.text))
    if (bytes + size > room) return bytes ? { end: block.start, bytes } : cut(block, room)
    bytes += size
  }
  return { end: span.end, bytes }
}

const SMALLEST_PIECE = 256

/** At a paragraph if one ends in the second half, else at a line, a word or a whole character. */
function cut({ label, text, start, end }: Block, room: number) {
  // A folded run of reads is short, and has no place inside it that a span could name.
  if (end - start > STEP) return { end, bytes: label.length + Buffer.byteLength(text) }
  const { read } = new TextEncoder().encodeInto(
    text.slice(0, EPISODE_BYTES),
    new Uint8Array(Math.max(room - label.length, SMALLEST_PIECE)),
  )
  let piece = text.slice(0, read)
  if (read < text.length) {
    const boundary = ['\n\n', '\n', ' '].find((mark) => piece.lastIndexOf(mark) > read / 2)
    if (boundary) piece = piece.slice(0, piece.lastIndexOf(boundary) + boundary.length)
  }
  return { end: read < text.length ? start + piece.length : end, bytes: label.length + Buffer.byteLength(piece) }
}
