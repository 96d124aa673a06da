import type { Hit } from '../../shared/api/history.ts'
import { beginningOf, findMatches, type Match, type Range, termsAmong } from './search-matches.ts'
import type { Term } from './search-query.ts'
import { stemsOf } from './search-stems.ts'

type Excerpt = Pick<Hit, 'preview' | 'highlights'>

export const PREVIEW_LENGTH = 200
const LEAD_IN = 40
const MOST_GUESSES = 1000

/**
 * Reading a text as the index does is slow, so a plain pattern first guesses the best place. The whole text is read
 * only when that place turns out to have less than it seemed.
 */
export function excerptsOf(texts: string[], terms: Term[], length: number): Excerpt[] {
  const stems = stemsOf(terms.flatMap(([typed]) => typed!.words))
  const patterns = terms.map(([typed]) => {
    const source = typed!.words.map((word) => beginningOf(stems.get(word)!)).join('.{0,12}?')
    return new RegExp(source.replace(/^\w/, '\\b$&'), 'gi')
  })
  const places = texts.map((text) => likeliestPlace(text, patterns, length))
  const found = findMatches(
    places.map((place) => place.text),
    terms,
  )
  return places.map((place, at) => {
    const whole = texts[at]!
    const good = place.text === whole || termsAmong(found[at]!) >= place.terms
    return good ? excerptOf(place.text, found[at]!, length) : excerptOf(whole, findMatches([whole], terms)[0]!, length)
  })
}

function likeliestPlace(text: string, patterns: RegExp[], length: number): { text: string; terms: number } {
  const guesses: Match[] = []
  for (const [term, pattern] of patterns.entries()) {
    let left = MOST_GUESSES
    for (const { index } of text.matchAll(pattern)) {
      guesses.push({ term, range: [index, index] })
      if (!--left) break
    }
  }
  guesses.sort((one, other) => one.range[0] - other.range[0])
  const { start, terms } = densest(guesses, length)
  if (!terms) return { text, terms }
  const [from, to] = [Math.max(0, start - length), start + 2 * length]
  return { text: `${from ? '…' : ''}${text.slice(from, to)}${to < text.length ? '…' : ''}`, terms }
}

/** About `length` characters on one line, from the place that shows the most terms. */
export function excerptOf(text: string, matches: Match[], length: number): Excerpt {
  const first = densest(matches, length).start
  let start = Math.max(0, Math.min(first - LEAD_IN, text.length - length))
  let end = Math.min(text.length, start + length)
  if (start) start += Math.max(0, text.slice(start, first).search(/(?<=\s)/))
  if (end < text.length) end -= /\s\S{0,20}$/.exec(text.slice(first, end))?.[0].length ?? 0

  let preview = start ? '…' : ''
  const highlights: Range[] = []
  const append = (to: number) => {
    preview += text.slice(start, to).replace(/\s+/g, ' ')
    start = to
  }
  for (const { range } of matches) {
    if (range[1] <= start || range[0] >= end) continue
    const joins = highlights.length > 0 && range[0] <= start
    append(Math.max(start, range[0]))
    const from = joins ? highlights.pop()![0] : preview.length
    append(Math.min(end, range[1]))
    highlights.push([from, preview.length])
  }
  append(end)
  return { preview: preview.trimEnd().toWellFormed() + (end < text.length ? '…' : ''), highlights }
}

/** Where a stretch begins that has the most terms in it, and how many. */
function densest(matches: Match[], length: number): { start: number; terms: number } {
  const possible = termsAmong(matches)
  let best = { start: 0, terms: 0 }
  for (let at = 0, end = 0; at < matches.length && best.terms < possible; at++) {
    const [start] = matches[at]!.range
    while (end < matches.length && (end <= at || matches[end]!.range[0] < start + length - LEAD_IN)) end++
    const terms = termsAmong(matches.slice(at, end))
    if (terms > best.terms) best = { start, terms }
  }
  return best
}
