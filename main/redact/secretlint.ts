import { rules as recommended } from '@secretlint/secretlint-rule-preset-recommend'
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types'
import { anyCue, type Rule, type Span } from './rule.ts'

const LEFT_OUT = new Set([
  // It would let a `secretlint-disable` comment in the text switch masking off.
  'filter-comments',
  // These mask a whole address or file, or the name in place of the value. Our rules find the same secrets, exactly.
  'aws',
  'basicauth',
  'database-connection-string',
  'gcp',
  'privatekey',
])

/** A literal that every pattern of the rule needs. A rule that is not listed runs on all text. */
const CUES: Record<string, RegExp> = {
  '1password': /ops_ey/,
  anthropic: /sk-/,
  cloudflare: /cf(?:k|ut|at)_/,
  databricks: /dapi[\da-fA-F]/,
  docker: /dckr_/,
  figma: /figd_/,
  github: /gh[pousr]_|github_pat_/,
  gitlab: /glpat-/,
  grafana: /glc_|glsa_/,
  groq: /gsk_/,
  'hashicorp-vault': /hv[sbr]\./,
  huggingface: /hf_/,
  linear: /lin_api_/,
  notion: /ntn_/,
  npm: /npm_/,
  openai: /sk-/,
  sendgrid: /SG\./,
  shopify: /shp(?:pa|ca|at|ss)_/,
  slack: /xox[bpaor]-|xapp-|hooks\.slack/,
  stripe: /[sr]k_(?:live|test)_/,
  tailscale: /tskey-/,
  vercel: /vc[piark]_/,
}

// Some of its patterns run out of stack on megabytes. The overlap is longer than any token that they match.
const WINDOW = 128 * 1024
const OVERLAP = 16 * 1024

/**
 * secretlint's scanners are synchronous on text; only its runner is not. They are called directly, which also
 * leaves out the runner's profiler and the line index that it builds for every text.
 */
export const secretlintRules: Rule[] = recommended.flatMap((creator) => {
  const name = creator.meta.id.replace('@secretlint/secretlint-rule-', '')
  if (LEFT_OUT.has(name)) return []
  let found: Span[] = []
  let offset = 0
  const context: SecretLintRuleContext = {
    sharedOptions: {},
    createTranslator: () => (messageId) => ({ message: '', messageId: String(messageId), data: undefined }),
    report: ({ range }) => found.push([offset + range[0], offset + range[1]]),
    ignore: () => undefined,
  }
  const scanner = creator.create(context, {})
  const find = (text: string) => {
    found = []
    for (offset = 0; offset < text.length; offset += WINDOW) {
      const content = text.slice(offset, offset + WINDOW + OVERLAP)
      void scanner.file?.({ content, filePath: 'turn.txt', ext: '.txt' } as SecretLintSourceCode)
    }
    return found
  }
  return [{ cue: CUES[name] ?? /(?:)/, find }]
})

const cue = anyCue(secretlintRules)

export const secretlint: Rule = {
  cue,
  find: (text) => (cue.test(text) ? secretlintRules.flatMap((rule) => rule.find(text)) : []),
}
