/**
 * How much a name says about its value. A `password` may be any word that a person chose, a `token` is rarely
 * a plain word, and a `hint` holds a secret only if the value looks like one.
 */
export type NameKind = 'password' | 'token' | 'hint'

const FOREIGN_PASSWORD = 'contraseña|senha|kennwort|wachtwoord|пароль|密码|密碼|口令|パスワード|비밀번호'

/** Every secret-like name holds one of these. */
export const NAME_CUES = `pass|pw|secret|token|key|auth|cred|sig=|signature=|sessid|sessionid|psk|_pat|_pin|mnemonic|${FOREIGN_PASSWORD}`

export const oneOf = (words: string) => new RegExp(`^(?:${words.trim().replace(/\s+/g, '|')})$`, 'i')

const PASSWORD = oneOf(`.*pass(?:word|wd|wort|phrase|code) .*pwd pw .*secret[aeo]? psk pin mnemonic passe
  (?:db|pg|ssh|smtp|ftp|mail|user|admin|root|store|key|src|dest|require|master|my)?pass masterauth .*(?:${FOREIGN_PASSWORD})`)
const TOKEN = oneOf(`.*token .*(?:api|secret|private|access|auth|master|app)key credentials? creds? auth
  .*sess(?:ion)?id`)
const HINT = oneOf('.*keys? .*tokens pat secrets passwords sig signature')
const SECRET_KEY = oneOf(`api secret private priv access auth signing sign encryption encrypt enc crypto master
  license licence client account app application subscription service role admin session shared hmac jwt aes
  deploy consumer webhook write recovery`)
const PLAIN_KEY = oneOf(`public pub publishable primary foreign sort partition cache idempotency unique storage
  object s3 row hot host i18n lock dedupe? turn routing hash group map index issue project`)
/** Endings that leave a name as secret as it was: `DB_PASSWORD_PROD`, `SECRET_KEY_BASE`. */
const SAME = oneOf(`\\d+ v\\d value val string str text plain plaintext raw base b64 base64 hex data confirm
  confirmation again old new prod production dev development test staging stage live local default`)
/** Endings that make it a name for something about a secret: `PASSWORD_FILE`, `token_url`. */
const ABOUT = oneOf(`file filename path dir url uri endpoint name names id ids type kind count length len size limit
  field header prefix ref env var arn hash digest sha\\d* fingerprint version algorithm alg method mode policy regex
  pattern label provider address ttl at expiry expires stdin`)

export function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z\d])|([A-Z])([A-Z][a-z]|\d)/g, '$1$3 $2$4')
    .toLowerCase()
    .split(/[\s_.-]+/)
    .filter(Boolean)
}

function kindOfLast(words: string[]): NameKind | undefined {
  const [last = '', before = ''] = words.toReversed()
  if (PASSWORD.test(last)) return 'password'
  if (TOKEN.test(last)) return /^(?:page|next|continuation|cancel|cancellation)$/.test(before) ? undefined : 'token'
  if (last === 'key' && PLAIN_KEY.test(before)) return undefined
  if (last === 'key' && SECRET_KEY.test(before)) return 'token'
  return HINT.test(last) ? 'hint' : undefined
}

function judgeName(name: string): NameKind | undefined {
  const words = wordsOf(name)
  while (words.length > 1 && SAME.test(words.at(-1) ?? '')) words.pop()
  const kind = kindOfLast(words)
  if (kind || ABOUT.test(words.at(-1) ?? '')) return kind
  // Further in, as in `API_KEY_OPENAI` or `token_for_ci`, it says less.
  const inner = words.slice(1).map((_, index) => kindOfLast(words.slice(0, index + 1)))
  if (inner.includes('password') && /^[A-Z\d_]+$/.test(name)) return 'token'
  return inner.includes('password') || inner.includes('token') ? 'hint' : undefined
}

/** The same few names come up again and again. */
const judged = new Map<string, NameKind | undefined>()
const MOST_JUDGED = 1000

export function kindOfName(name: string): NameKind | undefined {
  if (judged.has(name)) return judged.get(name)
  if (judged.size >= MOST_JUDGED) judged.clear()
  const kind = judgeName(name)
  // A copy, as a slice would keep its whole text alive.
  judged.set(structuredClone(name), kind)
  return kind
}
