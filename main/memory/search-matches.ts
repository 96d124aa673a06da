import type { Term } from './search-query.ts'
import { stemsOf } from './search-stems.ts'
import { fold, partsOf, wordsOf } from './search-text.ts'

export type Range = [start: number, end: number]
interface Word {
  text: string
  start: number
  end: number
}
export interface Match {
  range: Range
  /** Which of the query's terms it is. */
  term: number
}

/** Without the ellipsis that marks a cut, which would have plain English go through folding. */
const RUN = /[a-zA-Z\d\u0080-\u2025\u2027-\uffff]+/g

/** What all the words of a stem begin with, as stemming changes at most its last two letters. */
export const beginningOf = (stem: string) => stem.slice(0, Math.max(2, stem.length - 2))

export const termsAmong = (matches: Match[]) => new Set(matches.map((match) => match.term)).size

/** Finds the terms in each text as the index would, since it keeps no text to point into. */
export function findMatches(texts: string[], terms: Term[]): Match[][] {
  const asked = stemsOf(terms.flat().flatMap((phrase) => phrase.words))
  const beginnings = [...asked.values()].map(beginningOf)
  const readings = texts.map((text) => read(text, beginnings))
  const stems = stemsOf(readings.flat(2).flatMap((word) => (word.text ? [word.text] : [])))

  return readings.map((sequences) => {
    const matches: Match[] = []
    for (const [term, phrases] of terms.entries()) {
      for (const { words, prefix } of phrases) {
        const wanted = words.map((word) => asked.get(word)!)
        const last = wanted.length - 1
        for (const sequence of sequences) {
          for (let at = 0; at + last < sequence.length; at++) {
            const fits = wanted.every((stem, offset) => {
              const found = stems.get(sequence[at + offset]!.text)
              return prefix && offset === last ? found?.startsWith(stem) : found === stem
            })
            if (fits) matches.push({ term, range: [sequence[at]!.start, sequence[at + last]!.end] })
          }
        }
      }
    }
    return matches.sort((one, other) => one.range[0] - other.range[0])
  })
}

/** The text as sequences of words: its own, and each identifier's parts. Words that cannot match are one blank. */
function read(text: string, beginnings: string[]): Word[][] {
  const main: Word[] = []
  const sequences = [main]
  const add = (sequence: Word[], word: Word) => {
    if (beginnings.some((beginning) => word.text.startsWith(beginning))) sequence.push(word)
    else if (sequence.at(-1)?.text) sequence.push({ ...word, text: '' })
  }
  for (const { 0: run, index } of text.matchAll(RUN)) {
    if (/^.[a-z\d]*$/.test(run) && run < '\u0080') {
      add(main, { text: run.toLowerCase(), start: index, end: index + run.length })
      continue
    }
    const plain = fold(run).toLowerCase()
    if (!beginnings.some((beginning) => plain.includes(beginning))) {
      if (/\S/.test(plain)) add(main, { text: '', start: index, end: index })
      continue
    }
    for (const word of wordsIn(run, index)) {
      add(main, word)
      const parts = word.text.length > 1 ? partsOf(text.slice(word.start, word.end)) : []
      if (parts.length < 2) continue
      const singles: Word[] = []
      const pairs: Word[] = []
      let start = word.start
      for (const [at, part] of parts.entries()) {
        const pair = part + (parts[at + 1] ?? '')
        add(singles, { text: wordsOf(part).join(''), start, end: start + part.length })
        if (pair !== part) add(pairs, { text: wordsOf(pair).join(''), start, end: start + pair.length })
        start += part.length
      }
      sequences.push(singles, pairs)
    }
  }
  return sequences.filter((sequence) => sequence.length)
}

/** Folding changes lengths, so a run that falls into several words is folded a letter at a time to place them. */
function wordsIn(run: string, offset: number): Word[] {
  if (/^[a-zA-Z\d]+$/.test(run)) return [{ text: run.toLowerCase(), start: offset, end: offset + run.length }]
  const words: Word[] = []
  let open: Word | undefined
  for (const { 0: letter, index } of run.matchAll(/.[\u0300-\u036f]*/gsu)) {
    const [start, end] = [offset + index, offset + index + letter.length]
    for (const [at, text] of piecesOf(letter).entries()) {
      if (at) open = undefined
      if (!text) continue
      if (open) Object.assign(open, { text: open.text + text, end })
      else words.push((open = { text, start, end }))
    }
  }
  return words
}

const foldedLetters = new Map<string, string[]>()

/** Between two probes, a letter that joins its neighbours gives one piece, and a separator gives two empty ones. */
function piecesOf(letter: string): string[] {
  let pieces = foldedLetters.get(letter)
  if (!pieces) {
    pieces = wordsOf(`0${letter}0`).join(' ').slice(1, -1).split(' ')
    if (letter.length <= 2) foldedLetters.set(letter, pieces)
  }
  return pieces
}
