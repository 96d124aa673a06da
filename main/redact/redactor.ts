import { assignments } from './assignments.ts'
import { commands } from './commands.ts'
import { privateKeys } from './private-keys.ts'
import { dropPrivate, PRIVATE_CUE } from './private.ts'
import { anyCue, MASK, type Rule, type Span } from './rule.ts'
import { secretlint } from './secretlint.ts'
import { tokens } from './tokens.ts'
import { web } from './web.ts'

const RULES: Rule[] = [assignments, ...web, ...commands, ...tokens, ...privateKeys, secretlint]
const SUSPECT = new RegExp(`${PRIVATE_CUE.source}|${anyCue(RULES).source}`, 'i')

function mask(text: string, spans: Span[]): string {
  let masked = ''
  let from = 0
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start > from || masked === '') masked += text.slice(from, start) + MASK
    from = Math.max(from, end)
  }
  return masked + text.slice(from)
}

/** Applies every rule, with no shortcut. */
export function applyRules(text: string): string {
  const open = PRIVATE_CUE.test(text) ? dropPrivate(text) : text
  return mask(
    open,
    RULES.flatMap((rule) => rule.find(open)),
  )
}

/** Most text has no rule's cue, and costs one pass of one pattern. */
export function redact(text: string): string {
  return SUSPECT.test(text) ? applyRules(text) : text
}
