import { oneOf } from './names.ts'
import { matchAt, skip, type Span } from './rule.ts'

/** A value as it was written. Only its head is judged, which keeps the work per name bounded. */
export interface Value {
  head: string
  /** The quote character, or empty. */
  quote: string
  /** What follows on the line. */
  after: string
  span(): Span
}

const HEAD = 200
/** A quote that is not closed within this many characters is taken to end with its line. */
const LONGEST_QUOTED = 16_384
const OPENING = /(?:[bfru@]|rb|br)?(\\{0,7})("""|'''|["'`“‘「]|&quot;)/y
const CLOSING: Record<string, string> = { '“': '”', '‘': '’', '「': '」' }
// A password may hold any punctuation, so only what clearly starts the next thing ends a bare value.
const BARE_END =
  /[\s，。；、]|$|\\{1,8}[nr](?![a-z\d]{2})|\\{0,7}["'`](?!\w)|[,;]\\{0,7}["']|(?:&(?:amp;)?|[;,])[A-Za-z_][\w. -]{0,30}=|,\w{1,30}:|<\/|&&/
/** What no ending starts with. It is passed several times as fast. */
const PLAIN = /[^\s，。；、\\"'`,;&<]*/y

function quotedEnd(rest: string, quote: string, escapes: number): number {
  const closing = CLOSING[quote] ?? quote
  let end = rest.indexOf(closing)
  for (; end >= 0; end = rest.indexOf(closing, end + 1)) {
    let slashes = 0
    while (rest[end - slashes - 1] === '\\') slashes++
    // In JSON inside JSON, the closing quote has as many backslashes as the opening one.
    if (slashes % (2 * escapes + 2) === escapes) return end - escapes
  }
  return -1
}

/** Whether the quote at `index` ends a string, as in `input("Password: ")`. */
function closesString(text: string, index: number, opening: string): boolean {
  if (!/^(?:[\s),;+.\]}<]|$)/.test(text.charAt(index + opening.length))) return false
  const near = text.slice(Math.max(0, index - HEAD), index)
  return near.slice(near.lastIndexOf('\n') + 1).split(opening).length % 2 === 0
}

function bareEnd(rest: string): number {
  const plain = skip(PLAIN, rest, 0)
  let end = plain + rest.slice(plain).search(BARE_END)
  while (end > 0 && ',;:.)]}\\'.includes(rest.charAt(end - 1))) end--
  // A bracket that the value itself opened belongs to it.
  const opener = { ')': '(', ']': '[', '}': '{' }[rest.charAt(end)]
  return opener && rest.slice(0, end).includes(opener) ? end + 1 : end
}

export function readValue(text: string, index: number): Value | undefined {
  const [opening = '', escapes = '', quote = ''] = matchAt(OPENING, text, index) ?? []
  if (quote && closesString(text, index, opening)) return undefined
  const start = index + opening.length
  const endIn = (rest: string) => {
    if (!quote) return bareEnd(rest)
    const end = quotedEnd(rest.slice(0, LONGEST_QUOTED), quote, escapes.length)
    return end < 0 ? rest.search(/[\r\n]|$/) : end
  }
  const near = text.slice(start, start + HEAD)
  const length = endIn(near)
  if (length === 0) return undefined
  return {
    head: near.slice(0, length),
    quote,
    after: /.*/.exec(near.slice(quote ? length + escapes.length + quote.length : length))?.[0] ?? '',
    span: () => [start, start + (length < HEAD / 2 ? length : endIn(text.slice(start)))],
  }
}

const REFERENCE =
  /^(?:\$[A-Z_][A-Z\d_]*$|\$[A-Za-z_:.>-]+$|\$\d$|[$#%]?\{[{\s]*(?:[A-Za-z_][\w.]*(?:[\s}:([|?!]|$)|[.}]|$)|\$\(|%\w+%$|%\(?\w*\)?[sdvq]$|<(?:[A-Za-z_.][\w .|/:-]*>?)?$|<%|\[[A-Za-z _-]+\]?$|!(?:Ref|Sub|GetAtt|vault|secret)$)/
const SAMPLE =
  /^(?:[\w-]{0,12}?(?:x{3,}|\*{3,}|•{3,}|\.{3}|…)[x*•.…-]*|(?:your|insert|replace)(?:[ _-][a-z _-]+|(?:api|pass|secret|token|key)[a-z]*)|[^\p{L}\d]{1,5})$/iu
const KEYWORD = oneOf(`null nil none undefined true false yes no on off n/a string str number int integer bool boolean
  bytes any unknown never void object function text optional required empty include omit same-origin bearer basic
  [iu](?:int)?\\d\\d? base64 sha-?\\d+ md5 argon2\\w* pbkdf2 oauth2? utf-?8 [hre]s\\d{3} x509 ed25519 varchar.* 0x[\\da-f]{1,2} redacted`)
const LOCATION = /^(?:(?:~|\.{1,2})\/|\/(?:[a-z._-]+|Users|Volumes)(?:\/|$)|[A-Za-z]:[\\/]|[a-z]+:\/\/|arn:)/

/** It stands for a secret, or says where one is, and is none itself. */
export function isStandIn(head: string): boolean {
  return REFERENCE.test(head) || SAMPLE.test(head) || KEYWORD.test(head) || LOCATION.test(head)
}

const NAME = String.raw`[A-Za-z_$][A-Za-z_$]{0,40}(?:\d{1,4}[A-Za-z_$]{0,20})?`
const MEMBER = String.raw`(?:\??\.|::|->)#?${NAME}`
/** As people make up passwords: `John.Doe99`. */
const WORD_AND_YEAR = /^[A-Z][a-z]+(?:\.[A-Za-z]+|\[)\d{2,}\]?$/
const EXPRESSION = new RegExp(
  [
    String.raw`^[!&*+(-]{0,2}${NAME}(?:${MEMBER}){0,8}(?:!?[([](?:["'\x60\w$.,:([)\]{&*/-]|$)|<[A-Za-z])`,
    String.raw`^[!&*(]{0,2}${NAME}(?:${MEMBER}){1,8}[!+]{0,2}$`,
    String.raw`^(?:[([{][A-Za-z_$"'{[(.,:]*[)\]}]?|[!&*@:][A-Za-z_]+|![01]|\(\d\)?|/[\^\\[(].*)$`,
  ].join('|'),
)

/** A call, an index, a member, a generic type, or the start of a list or pattern. */
export const isExpression = (head: string) => EXPRESSION.test(head) && !WORD_AND_YEAR.test(head)

/** Letters with digits or signs among them: not a word of a sentence. */
export function isUnusual(head: string): boolean {
  if (/\s/.test(head) || head.length < 5 || /^[\w/-]+\.[a-z]{1,4}(?::\d+)*$/.test(head)) return false
  return /^\d{5,}$/.test(head) || (/[a-zа-я]/i.test(head) && /\d|[!@#$%^&*+?~][a-z]|[@#$%^&+~]/i.test(head))
}

/** It looks generated: a long run that switches between digits and letters, or between cases, again and again. */
export function isRandom(head: string): boolean {
  if (head.length < 16 || !/^[\w+/=.~:|%-]*$/.test(head)) return false
  if (/^[^A-Z\d]*$/.test(head)) return /[a-f]{24}/.test(head)
  const switches = head.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0
  const humps = head.match(/[a-z][A-Z]/g)?.length ?? 0
  return switches >= 4 || (switches + humps) * 5 >= head.length || /[\da-f]{24}/i.test(head)
}
