import { createHash } from 'node:crypto'

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'
export const HEX = '0123456789abcdef'

/** Random-looking text, the same for the same seed. Secrets are built from it so that none is in the repository. */
export function noise(length, seed: unknown = length, alphabet = `${LETTERS}0123456789`) {
  const bytes = createHash('shake256', { outputLength: length }).update(String(seed)).digest()
  return [...bytes].map((byte) => alphabet[byte % alphabet.length]).join('')
}

const base64url = (value) => Buffer.from(JSON.stringify(value)).toString('base64url')

/** One token of each kind that secretlint's recommended rules know. */
export function secretlintTokens(seed) {
  const n = (length, alphabet?) => noise(length, `${seed} ${length}`, alphabet)
  return {
    '1password': `ops_${btoa(JSON.stringify({ email: n(100) }))}`,
    anthropic: `sk-ant-api03-${n(93)}AA`,
    cloudflare: `cfut_${n(40)}${n(8, HEX)}`,
    databricks: `dapi${n(32, HEX)}`,
    docker: `dckr_pat_${n(27)}`,
    figma: `figd_${n(40)}`,
    github: `ghp_${n(36)}`,
    gitlab: `glpat-${n(20)}`,
    grafana: `glsa_${n(32)}_${n(8, HEX)}`,
    groq: `gsk_${n(52)}`,
    'hashicorp-vault': `hvs.${n(95)}`,
    huggingface: `hf_${n(34, LETTERS)}`,
    linear: `lin_api_${n(40)}`,
    notion: `ntn_${n(11, '0123456789')}${n(35)}`,
    npm: `npm_${n(36)}`,
    openai: `sk-${n(20)}${btoa('OpenAI')}${n(20)}`,
    sendgrid: `SG.${n(22)}.${n(43)}`,
    shopify: `shpat_${n(32)}`,
    slack: `xoxb-${n(12)}-${n(24)}`,
    stripe: `rk_live_${n(24)}`,
    tailscale: `tskey-auth-${n(12)}-${n(32)}`,
    vercel: `vcp_${n(24)}`,
  }
}

export function otherTokens(seed) {
  const n = (length, alphabet?) => noise(length, `${seed} ${length}`, alphabet)
  return {
    jwt: `${base64url({ alg: 'HS256' })}.${base64url({ sub: n(9) })}.${n(43)}`,
    'cut jwt': `${base64url({ alg: 'HS256', typ: 'JWT' })}.${base64url({ sub: n(9) }).slice(0, 14)}`,
    'cut anthropic': `sk-ant-api03-${n(30)}`,
    'anthropic oauth': `sk-ant-oat01-${n(95)}`,
    'openai project': `sk-proj-${n(48)}`,
    openrouter: `sk-or-v1-${n(64, HEX)}`,
    deepseek: `sk-${n(32, HEX)}`,
    '1password, unpadded': `ops_${btoa(JSON.stringify({ email: n(99) }))}`,
    gemini: `AIza${n(35)}`,
    xai: `xai-${n(80)}`,
    perplexity: `pplx-${n(48)}`,
    replicate: `r8_${n(37)}`,
    cerebras: `csk-${n(48)}`,
    nvidia: `nvapi-${n(64)}`,
    'google oauth': `ya29.${n(60)}`,
    aws: `AKIA${n(16, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567')}`,
  }
}
