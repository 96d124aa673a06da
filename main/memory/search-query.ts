import { stemsOf } from './search-stems.ts'
import { partsOf, wordsOf } from './search-text.ts'

/** Words that must stand together. With `prefix`, the last may go on. */
export interface Phrase {
  words: string[]
  prefix?: boolean
}

/** One thing that was asked for, in each spelling that counts as it. The first is as typed. */
export type Term = Phrase[]

const PIECE = /["“”„]([^"“”„]*)(["“”„]?)|[^\s"“”„]+/g
/** Endings that the stemmer takes off, so that a word typed part of the way into one is no prefix of its stem. */
const ENDINGS = (
  'ing ed ies ied ation ations ization ized izing izer ated ating ator ational ative ement ment ent ence ency ance ' +
  'ant able ible ability ibility ity ive ion ional al ally ical ful fully ness ous ously ism'
).split(' ')
const QUESTION_WORDS = new Set(
  (
    'a about again all am an and any are as at be been but by can could d did didn do does doesn don earlier for from ' +
    'had has have how i if in into is isn it its ll m me my of on or our please previously re s should so t tell than ' +
    'that the their them then there these they this those to us ve was we were what when where which who why will with ' +
    'would you your'
  ).split(' '),
)
const MOST_QUESTION_TERMS = 48

/** Every term must match. The last is a prefix unless a space or a sign after it says that it is complete. */
export function allWords(query: string): Term[] {
  return [...query.matchAll(PIECE)].flatMap((piece) => {
    const [whole, quoted, closed] = piece
    const term = spellings(quoted ?? whole)
    const open = piece.index + whole.length === query.length && !closed && /[a-zA-Z\d\u0080-\uffff]$/.test(whole)
    if (!term.length) return []
    return [open || whole.endsWith('*') ? term.flatMap(continuations) : term]
  })
}

/** For a question in plain words: any term may match, and words that stand together as asked count twice. */
export function anyWords(query: string): Term[] {
  const words = wordsOf(query)
  const telling = (word: string) => !QUESTION_WORDS.has(word)
  // One character of an unspaced script says too little, so there only the pairs count.
  const singles = words.filter((word) => telling(word) && word.length > 1)
  const pairs = words.slice(1).map((word, at) => [words[at]!, word])
  const phrases = [
    ...[...query.matchAll(PIECE)].flatMap(([whole, quoted]) =>
      quoted === undefined ? spellings(whole).slice(1) : spellings(quoted),
    ),
    ...singles.map((word) => ({ words: [word] })),
    ...pairs.filter((pair) => pair.every(telling)).map((pair) => ({ words: pair })),
  ]
  const chosen = phrases.length ? phrases : words.map((word) => ({ words: [word] }))
  return distinct(chosen)
    .slice(0, MOST_QUESTION_TERMS)
    .map((phrase) => [phrase])
}

/** FTS5's syntax. Words hold only letters and digits, so nothing that was typed can be read as an operator. */
export function expressionOf(terms: Term[], operator: 'AND' | 'OR'): string {
  return terms.map((term) => `(${distinct(term).map(quote).join(' OR ')})`).join(` ${operator} `)
}

function quote({ words, prefix }: Phrase): string {
  return `"${words.join(' ')}"${prefix ? '*' : ''}`
}

function distinct(phrases: Phrase[]): Phrase[] {
  return [...new Map(phrases.map((phrase) => [quote(phrase), phrase])).values()]
}

/** `UserName` is also `user name`, which finds it inside `getUserNameById` and as `user_name`. */
function spellings(text: string): Term {
  const words = wordsOf(text)
  return words.length ? distinct([{ words }, { words: wordsOf(partsOf(text).join(' ')) }]) : []
}

/** The whole word ranks above its continuations, as it matches twice. */
function continuations(phrase: Phrase): Phrase[] {
  const typed = phrase.words.at(-1)!
  const endingIn = (word: string) => [...phrase.words.slice(0, -1), word]
  if (typed.length < 3) return [{ words: phrase.words, prefix: true }]

  const completed = ENDINGS.flatMap((ending) =>
    ending.split('').flatMap((_, at) => (at && typed.endsWith(ending.slice(0, at)) ? [typed + ending.slice(at)] : [])),
  )
  if (typed.at(-1) === typed.at(-2)) completed.push(`${typed}ing`)
  // SQLite stems a prefix too: `key` would become `kei` and miss `keyboard`. An ending for it to take off prevents that.
  const shielded = `${typed}ful`
  const stems = stemsOf([typed, shielded, ...completed])
  const prefix = [typed, shielded].find((word) => {
    const stem = stems.get(word)!
    return stem === typed || (word === shielded && stem.length > 3 && stem === typed.slice(0, -1))
  })
  const byStem = new Map([...completed, typed].map((word) => [stems.get(word)!, word]))
  const whole = [...byStem].filter(([stem, word]) => word !== typed && stem.length > 2 && !stem.startsWith(typed))
  return [
    phrase,
    ...(prefix ? [{ words: endingIn(prefix), prefix: true }] : []),
    ...whole.map(([, word]) => ({ words: endingIn(word) })),
  ]
}
