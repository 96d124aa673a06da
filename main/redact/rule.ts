export const MASK = '[REDACTED]'

/** A part of a text, as [start, end). */
export type Span = [start: number, end: number]

export interface Rule {
  /** Text in which this finds nothing, whatever its letter case, holds nothing for the rule. */
  cue: RegExp
  find(text: string): Span[]
}

/**
 * A rule that looks only where its cue is, so skipping text without the cue cannot change the result.
 * It stays linear as long as `read` looks a bounded way ahead whenever it finds nothing.
 */
export function atCue(cue: RegExp, read: (text: string, start: number, end: number) => Span | undefined): Rule {
  const cues = new RegExp(cue.source, `${cue.flags}g`)
  return {
    cue,
    find(text) {
      const spans: Span[] = []
      cues.lastIndex = 0
      for (let match = cues.exec(text); match; match = cues.exec(text)) {
        const span = read(text, match.index, cues.lastIndex)
        if (!span) continue
        spans.push(span)
        cues.lastIndex = Math.max(cues.lastIndex, span[1])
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
  return index + (matchAt(pattern, text, index)?.[0].length ?? 0)
}

export function anyCue(rules: Rule[]): RegExp {
  return new RegExp(rules.map((rule) => rule.cue.source).join('|'), 'i')
}
