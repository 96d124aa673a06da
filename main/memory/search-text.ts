/** How text becomes words. The index, the query and the excerpts all go through here, so they cannot disagree. */

const NOT_ASCII = /[\u0080-\uffff][\u0080-\uffff ]*/g
/** Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, soft hyphens and variation selectors. */
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05bd\u064b-\u0652]|\u00ad|[\ufe00-\ufe0f]/g
/** Accented letters that Unicode does not take apart. */
const STROKED: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', ς: 'σ' }
const STROKED_LETTERS = /[ßæœøłđıς]/g
/** Scripts that put no space between words, or join particles to them: Thai to Khmer, kana, Han and Hangul. */
const UNSPACED =
  /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u{20000}-\u{3ffff}]/gu
const NOT_A_LETTER = /[^\p{L}\p{N}\p{M}]/gu
const PART_START = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/
/** Found by their hump and then widened, which is several times quicker than trying every word. */
const HUMP = /[a-z\d][A-Z][a-zA-Z\d]*|[A-Z]{2}[a-z]{2}[a-zA-Z\d]*/g
const LONGEST_IDENTIFIER = 80

/**
 * Leaves only letters and digits outside ASCII, in lower case and without accents. Each character of an unspaced
 * script becomes a word, so that any run of them is found as a phrase.
 */
export function fold(text: string): string {
  return text.replace(NOT_ASCII, (run) =>
    run
      .normalize('NFKD')
      .toLowerCase()
      .replace(ACCENTS, '')
      .normalize('NFC')
      .replace(STROKED_LETTERS, (letter) => STROKED[letter]!)
      .replace(NOT_A_LETTER, ' ')
      .replace(UNSPACED, ' $& '),
  )
}

/** The words of a text, as the index sees them before stemming. */
export function wordsOf(text: string): string[] {
  return (
    fold(text)
      .toLowerCase()
      .match(/[a-z\d\u0080-\uffff]+/g) ?? []
  )
}

/** `parseHTTPHeader` gives `parse`, `HTTP` and `Header`. Punctuation has split snake_case and paths already. */
export function partsOf(identifier: string): string[] {
  return identifier.split(PART_START)
}

/** The text, followed by the parts of its identifiers, singly and in pairs: `username` finds `getUserName`. */
export function indexable(text: string): string {
  const folded = fold(text)
  let extra = ''
  for (const hump of folded.matchAll(HUMP)) {
    const end = hump.index + hump[0].length
    let start = hump.index
    while (end - start <= LONGEST_IDENTIFIER && /[a-zA-Z\d]/.test(folded.charAt(start - 1))) start--
    if (end - start > LONGEST_IDENTIFIER) continue
    const parts = partsOf(folded.slice(start, end))
    extra += ` ${parts.join(' ')}`
    if (parts.length > 2) for (let at = 1; at < parts.length; at++) extra += ` ${parts[at - 1]}${parts[at]}`
  }
  return folded + extra
}
