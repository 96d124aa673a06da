import type { Rule } from './rule.ts'

/**
 * Finds in one pass which rules have a cue in a text, in any letter case (Aho-Corasick, as a table).
 * One regular expression of all the cues takes several times as long, and this runs on every text of a history.
 */
export function cueScanner(rules: Rule[]): (text: string) => Set<Rule> | undefined {
  const allCues = rules.flatMap((rule) => rule.cues).join('')
  const alphabet = [...new Set(allCues.toLowerCase())]
  const width = alphabet.length + 1
  /** Column 0 is every character that no cue has. */
  const columnOf = new Uint8Array(0x10000)
  for (const [index, letter] of alphabet.entries()) {
    columnOf[letter.charCodeAt(0)] = columnOf[letter.toUpperCase().charCodeAt(0)] = index + 1
  }

  const next = new Uint16Array((allCues.length + 1) * width)
  const ending: Rule[][] = [[]]
  for (const rule of rules) {
    for (const cue of rule.cues) {
      let state = 0
      for (const letter of cue) state = next[state * width + columnOf[letter.charCodeAt(0)]!] ||= ending.push([]) - 1
      ending[state]!.push(rule)
    }
  }

  // Breadth first: where a cue breaks off, go on from the longest end of it that starts another.
  const queue = [{ state: 0, fallback: 0 }]
  for (const { state, fallback } of queue) {
    if (state !== 0) ending[state]!.push(...ending[fallback]!)
    for (let column = 0; column < width; column++) {
      const child = next[state * width + column]
      const otherwise = state === 0 ? 0 : next[fallback * width + column]!
      if (child) queue.push({ state: child, fallback: otherwise })
      else next[state * width + column] = otherwise
    }
  }
  const endsCue = Uint8Array.from(ending, (found) => Math.sign(found.length))

  return (text) => {
    let cued: Set<Rule> | undefined
    for (let index = 0, state = 0; index < text.length; index++) {
      state = next[state * width + columnOf[text.charCodeAt(index)]!]!
      if (endsCue[state]) for (const rule of ending[state]!) (cued ??= new Set()).add(rule)
    }
    return cued
  }
}
