/** More than the longest name or description that we write. */
export const LONGEST_KEPT_BYTES = 4096
const [QUOTE, BACKSLASH] = Buffer.from('"\\')

/**
 * Gives a function that takes JSON a chunk at a time and passes it on with every long string emptied. Upstream lists
 * episodes only with their whole text, which would otherwise be held several times over just to be thrown away.
 */
export function withoutLongStrings(): (chunk: Buffer) => Buffer {
  let open: { pieces: Buffer[]; bytes: number } | undefined
  let escaped = false

  return (chunk) => {
    const kept: Buffer[] = []
    let from = 0
    function takeUpTo(end: number): void {
      const piece = chunk.subarray(from, end)
      from = end
      if (!open) kept.push(piece)
      else if ((open.bytes += piece.length) <= LONGEST_KEPT_BYTES) open.pieces.push(piece)
    }
    for (let at = 0; at < chunk.length; at++) {
      if (escaped || chunk[at] === BACKSLASH) escaped = !escaped
      else if (chunk[at] === QUOTE) {
        takeUpTo(open ? at : at + 1)
        if (open && open.bytes <= LONGEST_KEPT_BYTES) kept.push(...open.pieces)
        open = open ? undefined : { pieces: [], bytes: 0 }
      }
    }
    takeUpTo(chunk.length)
    return Buffer.concat(kept)
  }
}
