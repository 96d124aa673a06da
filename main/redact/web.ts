import { atCue, matchAt, skip, type Rule, type Span } from './rule.ts'
import { isExpression, isRandom, isStandIn, isUnusual, readValue } from './values.ts'

// People leave `@`, `/` and `#` unescaped in a password, so it runs to the last `@` that a host follows.
const USER_INFO = /([^\s:/?#"'<>]{0,200})(?::(?!\d{1,5}[/?#])([^\s"'`]{1,300}))?@(?=[\w[$/{])/y

const urlPassword = atCue('://|:\\/\\/', (text, _, end) => {
  const [, user = '', rest] = matchAt(USER_INFO, text, end) ?? []
  if (rest === undefined) return isRandom(user) ? [end, end + user.length] : undefined
  // An `@` in the path or query, after a host, belongs to neither the user nor the password.
  const password = rest.split(/@[\w.-]{1,100}(?::\d{1,5})?[/?,]/)[0] ?? rest
  const start = end + user.length + 1
  if (isRandom(user)) return [end, start + password.length]
  return isStandIn(password) && !password.startsWith('/') ? undefined : [start, start + password.length]
})

/** Go's MySQL driver writes `user:password@tcp(host)`, with no scheme. */
const dsnPassword = atCue('@tcp(|@unix(', (text, start) => {
  const password = /\w:([^\s"'`:]{1,100})$/.exec(text.slice(Math.max(0, start - 102), start))?.[1]
  return password && !isStandIn(password) ? [start - password.length, start] : undefined
})

const HEADER_LINK = String.raw`\\{0,7}["']?\]? {0,4}(?:=>|[:=]|(?<=["']),) {0,4}`
const AUTHORIZATION = new RegExp(String.raw`${HEADER_LINK}(?:[bf]?\\{0,7}["'\x60])?([A-Za-z][\w-]{1,24} {1,4})?`, 'y')
const SCHEME = /^(?:bearer|basic|token|bot|api-?key|key|ntlm|negotiate|jwt|ssws|client-id) /i
const PARAMETERS = /(?:\w{1,40}=(?:\\?"[^"\n]{0,500}"|[^\s"',]{1,500}),? ?){2,20}/y

function credentialAt(text: string, index: number, accept: (head: string) => boolean): Span | undefined {
  const value = readValue(text, index)
  return value && !value.quote && !isStandIn(value.head) && !isExpression(value.head) && accept(value.head)
    ? value.span()
    : undefined
}

const isCredential = (head: string) => isUnusual(head) || isRandom(head) || /^[A-Za-z+/]{6,}=+$/.test(head)

function readAuthorization(text: string, _: number, end: number): Span | undefined {
  const [link, scheme = ''] = matchAt(AUTHORIZATION, text, end) ?? []
  if (!link) return undefined
  const start = end + link.length
  const parameters = scheme && matchAt(PARAMETERS, text, start)
  if (parameters) return [start, start + parameters[0].trimEnd().length]
  if (SCHEME.test(scheme))
    return credentialAt(text, start, (head) => !/^(?:\w*token|header|auth\w*|.{1,4})$/i.test(head))
  return credentialAt(text, start - scheme.length, isCredential) ?? credentialAt(text, start, isRandom)
}

const readBearer = (text: string, _: number, end: number) =>
  credentialAt(text, end, (head) => head.length >= 8 && isCredential(head))

const COOKIE_LINK = new RegExp(
  String.raw`s?(?:${HEADER_LINK}|(?<=--cookie) )(?:\\{0,7}["'\x60])?(?=[\w.%-]{1,80}=[^\s=>$;{])`,
  'y',
)
const COOKIE = /[\w.%-]{1,80}=(?:"[^\s";]{1,4096}"|[^\s;"'`\\]*)/y
const NEXT_COOKIE = /; ?(?!(?:path|domain|expires|max-age|samesite)=)(?=[\w.%-]{1,80}=)/iy

function readCookies(text: string, _: number, cueEnd: number): Span | undefined {
  const link = matchAt(COOKIE_LINK, text, cueEnd)
  if (!link) return undefined
  const start = cueEnd + link[0].length
  for (let end = start; ;) {
    end = skip(COOKIE, text, end)
    const next = matchAt(NEXT_COOKIE, text, end)
    if (!next) return [start, end]
    end += next[0].length
  }
}

/** Oracle writes `user/password@host`. */
const oraclePassword = atCue('oracle:thin:|sqlplus ', (text, _, end) => {
  const [, user = '', password] = matchAt(/(\w{1,60}\/)(\S{1,100})@/y, text, end) ?? []
  return password && !isStandIn(password) ? [end + user.length, end + user.length + password.length] : undefined
})

export const web: Rule[] = [
  oraclePassword,
  urlPassword,
  dsnPassword,
  atCue('authorization', readAuthorization, { anyCase: true }),
  atCue('bearer ', readBearer, { anyCase: true }),
  atCue('cookie', readCookies, { anyCase: true }),
]
