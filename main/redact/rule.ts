/** A part of a text, as [start, end). */
export type Span = [start: number, end: number]

export interface Rule {
  /** Text that holds none of these, in any letter case, holds nothing for the rule. */
  cues: string[]
  find(text: string): Span[]
}

/** What was taken for a value may end in the name of the next secret, so this much of it is looked at again. */
const OVERLAP = 40

type Reader = (text: string, cueStart: number, cueEnd: number) => Span | undefined

/**
 * A rule that looks only where one of its cues is (literals, parted by `|`), so skipping text without them cannot
 * change the result. It stays linear as long as `read` looks a bounded way around whenever it finds nothing.
 */
export function atCue(literals: string, read: Reader, { anyCase = false } = {}): Rule {
  const cues = new RegExp(literals.replace(/[^\w|]/g, '\\$&'), anyCase ? 'gi' : 'g')
  return {
    cues: literals.split('|'),
    find(text) {
      const spans: Span[] = []
      cues.lastIndex = 0
      for (let match = cues.exec(text); match; match = cues.exec(text)) {
        const span = read(text, match.index, cues.lastIndex)
        if (!span) continue
        spans.push(span)
        cues.lastIndex = Math.max(cues.lastIndex, span[1] - OVERLAP)
      }
      return spans
    },
  }
}

/** What a sticky pattern matches at one place. */
export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index
  return pattern.exec(text)
}

/** The place after what a sticky pattern matches at `index`, or `index` itself. */
export function skip(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index
  return pattern.test(text) ? pattern.lastIndex : index
}
