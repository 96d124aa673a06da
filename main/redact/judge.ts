import type { Link } from './links.ts'
import { oneOf, wordsOf, type NameKind } from './names.ts'
import { matchAt } from './rule.ts'
import { isExpression, isRandom, isStandIn, isUnusual, type Value } from './values.ts'

export interface Candidate {
  name: string
  kind: NameKind
  link: Link
  /** The start of the line, up to the name. */
  before: string
  value: Value
}

/** Words that go on a sentence about a password, or an expression, and so are not the password. */
const COMMON = oneOf(`an? the this that these those it its is are was be been not now also still just too very so and
  or but if when then than as at by for from in into of to via with without we you your my our their his her what which
  where there here must should can cannot could may will would has have does do use uses see set sent read kept shown
  wrong right correct incorrect invalid valid weak strong long short blank same different secure insecure safe unsafe
  secret private public visible hidden fine ok okay good bad old new gone lost known unset present absent below above
  always often only all some one more less plain plaintext random simple complex mandatory necessary case-sensitive
  await async yield typeof lambda fn func def return flag option argument parameter value field input prompt enter
  add fix login reset password passphrase token key important relevant forgotten written`)
/** The same, by their endings: "the password is stored", "is missing". */
const INFLECTED = /^[a-z]{2,}(?:ed|ing|ly|able|ible|ive|ous)$/i
const DECLARED = /(?<=\b(?:const|let|var|val|final|readonly|private|public|String|string|str|auto|mut)\s+|\$|->)/y
const MEMBER = /^(?:this|self|cls)\./
const ENVIRONMENT = /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|^PG[A-Z]+$|^(?:PASSWORD|SECRET|TOKEN|APIKEY)$/
const IDENTIFIER = /^[A-Za-z_$][A-Za-z_$]*\d{0,2}[!?]?$/
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i
/** As in `"jsonwebtoken": "^9.0.2"`. */
const VERSION = /^[~^]?\d{1,3}\.\d{1,3}\.\d{1,3}$/
/** These are as often about something else: a lexer, a test that passed, the working directory. */
const AMBIGUOUS = /^(?:.*\.)?(?:token|auth|credentials?|creds?|pass|passe|pin|mnemonic|session_?id)$/i

function isQuotedSecret({ name, kind, link, value: { head } }: Candidate): boolean {
  const isSentence = /^[\p{L}'.,!?:-]+(?: [\p{L}\d'.,!?:()-]+)+ ?$/u.test(head)
  if (kind === 'password') {
    const isLabel =
      /^Password:?$/.test(head) ||
      (isSentence && /^[A-Z]/.test(head) && /\b(?:password|secret|must|required)\b/i.test(head))
    return !isLabel && !(link === 'adjacent' && AMBIGUOUS.test(name) && !isUnusual(head))
  }
  if (isSentence) return ENVIRONMENT.test(name) && /^[a-z]/.test(head)
  if (link === 'adjacent' || AMBIGUOUS.test(name))
    return isUnusual(head) || isRandom(head) || /^[a-z-]{16,}$/.test(head)
  return head.length >= 4
}

/** A variable that is handed on, as in `password=password` or `{ token: accessToken }`. */
function isVariable({ name, link, before, value: { head, after } }: Candidate): boolean {
  if (link === 'spoken' || !IDENTIFIER.test(head) || isRandom(head)) return false
  if (matchAt(DECLARED, before, before.length) || MEMBER.test(name)) return true
  if (ENVIRONMENT.test(name) && (link === 'tight' || (after.trim() === '' && /^[a-z]/.test(head)))) return false
  const words = wordsOf(head)
  const echoesName = words.at(-1) === wordsOf(name).at(-1)
  const inList = /^ ?[,)}]/.test(after) && /[({,]\s*$|^\s+$/.test(before)
  if (/\d/.test(head)) return false
  if (link === 'tight') return inList
  return (
    inList || /^(?:;| [|?&+=]| (?:if|or|as) )/.test(after) || (echoesName && (words.length > 1 || /^[,)]/.test(after)))
  )
}

/** Several words on a line of a config file, of which hardly any would be in a sentence. */
function isPassphrase({ before, value: { head, after } }: Candidate): boolean {
  const words = `${head}${after}`.split(' ')
  const isWords = before.trim() === '' && words.length >= 3 && words.every((word) => /^[a-z]+$/.test(word))
  return isWords && words.filter((word) => COMMON.test(word)).length * 4 <= words.length
}

/** Passwords have dots and brackets too, so where code is unlikely it has to look very much like code. */
function isCode({ name, kind, link, before, value: { head } }: Candidate): boolean {
  if (!isExpression(head)) return false
  const isLiteralPlace =
    link === 'tight' ? ENVIRONMENT.test(name) || before.endsWith('-') : link === 'spoken' && kind === 'password'
  return !isLiteralPlace || /^[[{(]?$|\([^\d]|\($|env|config|settings|secrets|vars?\.|password/i.test(head)
}

function isBareSecret(candidate: Candidate): boolean {
  const { name, kind, link, before, value } = candidate
  const { head, after } = value
  if (isCode(candidate)) return false
  if (isVariable(candidate)) return false
  if (link === 'tight' && ENVIRONMENT.test(name)) return kind === 'password' || !/^\d{1,7}$/.test(head)
  if (name === 'PASS' && link !== 'tight') return false
  const unusual = isUnusual(head) || isRandom(head)
  if (link === 'adjacent') {
    const typed = kind === 'password' && !AMBIGUOUS.test(name) && /^[\x21-\x7e]{6,}$/.test(head)
    if (typed && ENVIRONMENT.test(name) && /\b(?:ENV|setx|setenv|set -\w+) $/.test(before)) return true
    return isRandom(head) || (unusual && (typed || ENVIRONMENT.test(name)))
  }
  if (unusual) return kind === 'password' || head.length >= (/^\d+$/.test(head) ? 12 : link === 'spoken' ? 8 : 6)
  if (kind === 'password' && link === 'spaced' && isPassphrase(candidate)) return true
  const endsEntry = link === 'spaced' && after.trim() === '' && before.trim() === ''
  const isWord = COMMON.test(head) || (INFLECTED.test(head) && !endsEntry)
  if (isWord || /^[\d.]{1,3}$/.test(head)) return link === 'tight' && kind === 'password' && head.length > 3
  if (link === 'tight')
    return kind === 'password' || (!/^[\d.]+$/.test(head) && head.length >= (AMBIGUOUS.test(name) ? 10 : 4))
  if (AMBIGUOUS.test(name)) return false
  const endsClause = /^(?:[.,;!)"'`\\]|\s*$|\s+(?:#|and\b|but\b|for\b|on\b|if\b))/.test(after)
  if (link === 'spoken') return kind === 'password' && endsClause && /^[\x21-\x7e]{4,}$/.test(head)
  if (kind === 'password') return /pass/i.test(name) || endsClause
  return endsClause && (ENVIRONMENT.test(name) || /^[a-z_-]{8,}$/.test(head))
}

export function isSecret(candidate: Candidate): boolean {
  const { name, kind, link, value } = candidate
  if (isStandIn(value.head) || (kind !== 'password' && VERSION.test(value.head))) return false
  if (kind === 'hint') {
    if (/^keys?$/i.test(name) && (link === 'adjacent' || UUID.test(value.head))) return false
    if (isRandom(value.head)) return true
    const telling = ENVIRONMENT.test(name) || (value.quote !== '' && /passw|secret|api_?key/i.test(name))
    if (!telling || link === 'adjacent' || value.head.length < 8 || !isUnusual(value.head)) return false
    return value.quote !== '' || link === 'tight' || !isExpression(value.head)
  }
  // In prose, backticks mark names and code as often as values.
  const isQuoted = value.quote !== '' && !(value.quote === '`' && link === 'adjacent')
  return isQuoted ? isQuotedSecret(candidate) : isBareSecret(candidate)
}
