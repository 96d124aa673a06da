import { assignments } from './assignments.ts'
import { commands } from './commands.ts'
import { cueScanner } from './cue-scanner.ts'
import { privateKeys } from './private-keys.ts'
import { dropPrivate } from './private.ts'
import type { Rule } from './rule.ts'
import { secretlint } from './secretlint.ts'
import { tokens } from './tokens.ts'
import { web } from './web.ts'

const MASK = '[REDACTED]'
/** Text that is pasted from a web page or a chat has these in place of spaces. */
const OTHER_SPACES = /[\u00a0\u202f\u3000]/g

export const RULES: Rule[] = [...assignments, ...web, ...commands, ...tokens, ...privateKeys, ...secretlint]
const cuedRules = cueScanner(RULES)

/** Every rule sees the original text, and findings that touch become one mask. `seen` is as long as `text`. */
export function mask(text: string, rules: Rule[], seen = text): string {
  let masked = ''
  let from = 0
  for (const [start, end] of rules.flatMap((rule) => rule.find(seen)).sort((a, b) => a[0] - b[0])) {
    if (start > from || masked === '') masked += text.slice(from, start) + MASK
    from = Math.max(from, end)
  }
  return masked + text.slice(from)
}

export function redact(text: string): string {
  const open = text.includes('<') ? dropPrivate(text) : text
  const seen = open.replace(OTHER_SPACES, ' ')
  const rules = cuedRules(seen)
  return rules ? mask(open, [...rules], seen) : open
}
