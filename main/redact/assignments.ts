import { isSecret } from './judge.ts'
import { WAYS } from './links.ts'
import { kindOfName, NAME_CUES } from './names.ts'
import { atCue, matchAt, skip, type Span } from './rule.ts'
import { isStandIn, isUnusual, readValue } from './values.ts'

/** A pattern that looks behind is tried once. One that ends in `$` is tried at every character. */
const LINE_SO_FAR = /(?<=((?:[^\nn]|(?<!\\)n){0,80}))/y
const NAME_START = /(?<=([\w.-]{0,60}))/y
const WORD_BEFORE = /(?<=(\w{1,20} ))/y
const NAME_REST = /[\w-]{0,60}/y
/** The value comes first: `"…" == password`, "… is my password". */
const COMPARED = /(["'])[^"']+\1 [!=]==? $/
const ANNOUNCED = /(?<!\S)\S+ is (?:the|my|our) (?:\w+ )?$/
const BLOCK = /:[ \t]{1,4}[|>][+-]?[ \t]{0,4}\r?\n([ \t]{1,40})(?=\S)/y
const LINE = /[^\r\n]*/y

const behind = (pattern: RegExp, text: string, index = text.length) => matchAt(pattern, text, index)?.[1] ?? ''

/** A YAML block scalar: the lines that are indented as far as its first. */
function readBlock(text: string, index: number): Span | undefined {
  const [opening, indent = ''] = matchAt(BLOCK, text, index) ?? []
  if (!opening) return undefined
  const start = index + opening.length
  for (let end = start; ;) {
    end = skip(LINE, text, end)
    const next = end + (text[end] === '\r' ? 2 : 1)
    if (!text.startsWith(indent, next)) return [start, end]
    end = next
  }
}

/** A passphrase on a line of its own, or in an element, may have spaces in it. */
function widen(text: string, [start, end]: Span, ownsLine: boolean): Span {
  const rest = ownsLine ? /(?: [^\s#=:<(|]{1,40}){1,24}(?= #|\r?\n|$)/y : /(?: [^\s<]{1,40}){1,24}(?=<\/)/y
  return [start, skip(rest, text, end)]
}

function readAssignment(text: string, cueStart: number, cueEnd: number): Span | undefined {
  if (text[cueEnd - 1] === '=') cueEnd--
  const end = skip(NAME_REST, text, cueEnd)
  if (/\w/.test(text.charAt(end))) return undefined
  const line = behind(LINE_SO_FAR, text, cueStart)
  const stem = behind(NAME_START, line).replace(/^[.-]+/, '')
  const before = line.slice(0, line.length - stem.length)
  const name = stem + text.slice(cueStart, end)
  // In a sentence a name has spaces: "my API key is …".
  const kind = kindOfName(/^key$/i.test(name) ? behind(WORD_BEFORE, before) + name : name)
  if (!kind) return undefined
  const block = kind === 'hint' ? undefined : readBlock(text, end)
  if (block) return block
  const compared = before.endsWith('= ') ? COMPARED.exec(before) : null
  const leading = compared ?? (before.includes(' is ') ? ANNOUNCED.exec(before) : null)
  const literal = leading && readValue(text, cueStart - line.length + leading.index)
  if (literal && isSecret({ name, kind, link: compared ? 'spaced' : 'adjacent', before: '', value: literal }))
    return literal.span()
  let judged = end
  for (const way of WAYS) {
    const { link } = way
    if (way.before && !matchAt(way.before, before, before.length)) continue
    const start = skip(way.pattern, text, end)
    if (start === end || start === judged) continue
    const value = readValue(text, start)
    if (!value || way.after?.test(value.after) === false) continue
    judged = start
    if (!isSecret({ name, kind, link, before, value })) continue
    if (value.quote || kind !== 'password') return value.span()
    return widen(text, value.span(), link === 'spaced' && /^\s*$/.test(before))
  }
  return undefined
}

/** A value given to a secret-like name, in any syntax or in a sentence. */
const named = atCue(NAME_CUES, readAssignment, { anyCase: true })

const USER_FIRST = /(?: ?= ?)?\((["'])[^"'\n]{1,100}\1, ?(?=["'])|(?:s|entials)?(?::| are| is) [\w.@-]{1,60} ?[:/] ?/y

/** A password after its user: `auth=("bob", "…")`, "the credentials are bob / …". */
const paired = atCue(
  'auth|cred|login',
  (text, _, end) => {
    const user = matchAt(USER_FIRST, text, end)
    const value = user && readValue(text, end + user[0].length)
    return value && !isStandIn(value.head) && (value.quote || (/^[^/.]+$/.test(value.head) && isUnusual(value.head)))
      ? value.span()
      : undefined
  },
  { anyCase: true },
)

export const assignments = [named, paired]
