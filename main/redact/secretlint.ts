import { rules as recommended } from '@secretlint/secretlint-rule-preset-recommend'
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types'
import type { Rule, Span } from './rule.ts'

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

/** Every pattern of a rule needs one of its literals. A test fails when the preset gains a rule that is not here. */
const CUES: Record<string, string> = {
  '1password': 'ops_ey',
  anthropic: 'sk-ant-',
  cloudflare: 'cfk_|cfut_|cfat_',
  databricks: 'dapi',
  docker: 'dckr_pat_',
  figma: 'figd_',
  github: 'ghp_|gho_|ghu_|ghs_|ghr_|github_pat_',
  gitlab: 'glpat-',
  grafana: 'glc_|glsa_',
  groq: 'gsk_',
  'hashicorp-vault': 'hvs.|hvb.|hvr.',
  huggingface: 'hf_',
  linear: 'lin_api_',
  notion: 'ntn_',
  npm: 'npm_',
  openai: 'T3BlbkFJ',
  sendgrid: 'SG.',
  shopify: 'shppa_|shpca_|shpat_|shpss_',
  slack: 'xox|xapp-|hooks.slack.com',
  stripe: 'k_live_|k_test_',
  tailscale: 'tskey-',
  vercel: 'vcp_|vci_|vca_|vcr_|vck_',
}

// Some of its patterns run out of stack on megabytes. The overlap is longer than any token that they match.
const WINDOW = 128 * 1024
const OVERLAP = 16 * 1024

/**
 * secretlint's scanners are synchronous on text; only its runner is not. They are called directly, which also
 * leaves out the runner's profiler and the line index that it builds for every text.
 */
export const secretlint: Rule[] = recommended.flatMap((creator) => {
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
  return [{ cues: CUES[name]?.split('|') ?? [], find }]
})
