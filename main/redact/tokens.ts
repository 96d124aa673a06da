import { atCue, matchAt, skip, type Rule } from './rule.ts'
import { isRandom } from './values.ts'

const BODY = /[\w-]*/y
const DOTTED_BODY = /[\w-]*(?:\.[\w-]+){0,4}/y
const HEAD = /[\w.-]{0,80}/y
/** A token starts a word, also after an escaped line break or a percent-encoded sign. */
const WORD_START = /(?<![A-Za-z\d])|(?<=\\[nrt]|%[\dA-F]{2})/y

function token(prefixes: string, looksReal: (head: string) => boolean, body = BODY): Rule {
  return atCue(prefixes, (text, start, end) => {
    if (!matchAt(WORD_START, text, start) || !looksReal(matchAt(HEAD, text, end)?.[0] ?? '')) return undefined
    return [start, skip(body, text, end)]
  })
}

/** Unlike `sk-learn-pipeline-v2`, it has a long run that no word would be. */
const isGenerated = (head: string) =>
  /^[\w-]{16}/.test(head) && (isRandom(head) || /[A-Za-z\d]{20}/.test(head)) && !/^[\w-]{0,12}?(.)\1{11}/.test(head)

const WEBHOOK = /(?:\/[\w@%-]{1,200}){1,6}/y

export const tokens: Rule[] = [
  // The LLM providers, then other services. No length is required, so a key that was cut short is masked too.
  token(
    'sk-|sk_|gsk_|xai-|pplx-|r8_|hf_|fw_|nvapi-|csk-|tgp_v1_|lsv2_|pcsk_|tvly-|jina_|AIza|ABSK|GOCSPX-|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|glrt-|gldt-|whsec_|pypi-|dop_v1_|doo_v1_|sbp_|sb_secret_|sntrys_|sntryu_|ATATT|AGE-SECRET-KEY-',
    isGenerated,
  ),
  token('ya29.|dp.pt.|dp.st.', isGenerated, DOTTED_BODY),
  token('ops_ey', isGenerated, /[\w+/=-]*/y),
  token('AKIA|ASIA', (head) => /^[A-Z\d]{16}(?![A-Za-z\d])/.test(head)),
  // A JWT, whole or cut. Base64 of other JSON has no dot after its first part.
  token('eyJ', (head) => /^[\w-]{8,}\.[\w-]*|^(?:hbGci|0eXAi|raWQi)/.test(head), DOTTED_BODY),
  // A Telegram bot's token follows the bot's number.
  atCue(':AA', (text, _, end) => {
    const rest = matchAt(/(?<=\d:AA)[\w-]{30,40}(?![\w+/-])/y, text, end)
    return rest ? [end - 2, end + rest[0].length] : undefined
  }),
  // Whoever has a webhook's address can post to it.
  atCue('.com/api/webhooks|office.com/webhookb2|hooks.zapier.com', (text, _, end) => {
    const path = matchAt(WEBHOOK, text, end)
    return path ? [end + 1, end + path[0].length] : undefined
  }),
]
