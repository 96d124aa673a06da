import { isSecret, type Link } from './judge.ts'
import { kindOfName, NAME_CUES } from './names.ts'
import { atCue, matchAt, skip, type Span } from './rule.ts'
import { readValue } from './values.ts'

const QUOTE = String.raw`(?:\\{0,7}["'\x60]|&quot;)`
const GAP = String.raw`[ \t]{0,40}`
const BREAK = String.raw`(?:\r?\n|\\{1,4}n)`
/** What closes a name: its quote, an index, Markdown's bold. */
const CLOSE = String.raw`${QUOTE}?(?:\[\d{0,4}\]|\])?\*{0,2}`
const OWNER = String.raw`(?: (?:for|of|to|on|in|at)(?: [\w@.'/-]{1,40}){1,4}?)?`
const VERB = String.raw`(?:is|was|are|(?:should|will|must|would) be)(?: (?:now|still|just|actually|currently|set to|changed to))?`

const sticky = (source: string) => new RegExp(source, 'iy')

/** The ways from the end of a name to the start of its value. The first that fits and leads to a secret counts. */
const LINKS: { pattern: RegExp; link: Link; before?: RegExp; after?: RegExp }[] = [
  // A typed declaration: `password: str = "…"`, `var token string = "…"`.
  { pattern: sticky(String.raw`\??:? [\w&'.<>[\]|? ]{1,40}= ?(?=${QUOTE})`), link: 'spaced' },
  { pattern: sticky(String.raw`=(?![=>\s])|:-(?=[^\s}]{1,200}\})|%3D`), link: 'tight' },
  {
    pattern: sticky(String.raw`[ \t]{1,4}(?![-<[|>]|(?:flag|option|argument|and|or|is|to)\b)`),
    link: 'tight',
    before: /(?:^|[\s"'\x60])--?$/,
  },
  { pattern: sticky(String.raw`${QUOTE}, ?(?=${QUOTE}[^-])`), link: 'tight', before: /["']--$/ },
  {
    pattern: sticky(String.raw`${CLOSE}${GAP}(?::{1,3}=|=>|\?=|=(?!=)|:(?!:|-\S)|：)(?:\*\*(?= ))?${GAP}`),
    link: 'spaced',
  },
  // Comparisons and fallbacks: `password == "…"`, `env.TOKEN ?? "…"`.
  { pattern: sticky(String.raw`${CLOSE}\)? ?(?:[!=]==?|\|\||\?\?| or )${GAP}(?=${QUOTE})`), link: 'spaced' },
  // <password>…</password>
  {
    pattern: sticky(String.raw`(?: [^<>]{1,80})?>\s{0,40}(?:<!\[CDATA\[)?`),
    link: 'tight',
    before: /<(?:\w+:)?$/,
    after: /^(?:\]\]>|[^<]*<\/|\s*$)/,
  },
  // The name is itself a value: key="Password" value="…", and `name: DB_PASSWORD` above `value: …`.
  {
    pattern: sticky(String.raw`${QUOTE}?,?${BREAK}?\s{0,40}${QUOTE}?(?:value|default)${QUOTE}? ?[:=] ?`),
    link: 'spaced',
  },
  // define('DB_PASSWORD', '…') and setPassword("…")
  {
    pattern: sticky(String.raw`${QUOTE}, ?(?=${QUOTE})`),
    link: 'spaced',
    before: /\( ?\\*["'][^\s"']{0,20}$/,
    after: /^ ?\)/,
  },
  { pattern: sticky(String.raw`\((?=${QUOTE})`), link: 'adjacent' },
  {
    pattern: sticky(
      String.raw`${CLOSE}${OWNER}(?: ${VERB}:?|'s|:) {1,4}(?:\*\*)?| ?(?:是|为|は)[:：]? ?| (?:ist|es|est) `,
    ),
    link: 'spoken',
  },
  {
    pattern: sticky(String.raw`${OWNER} (?:to|as) `),
    link: 'spoken',
    before: /\b(?:set|reset|changed?|updated?) (?:\S+ ){0,3}$/i,
  },
  { pattern: sticky(String.raw`${CLOSE} ?[:=]${GAP}${BREAK}\s{0,40}(?!["']?[\w.-]{1,60}["']?:)`), link: 'adjacent' },
  { pattern: sticky(String.raw`[ \t]{1,40}(?:[|–—-] {1,40})?`), link: 'adjacent' },
]

const NAME_START = /(?<=([\w.-]{0,60}))/y
const NAME_REST = /[\w-]{0,60}/y
/** A comparison that names the value first. */
const COMPARED = /(["'])[^"']+\1 [!=]==? $/
const BLOCK = /:[ \t]{1,4}[|>][+-]?[ \t]{0,4}\r?\n([ \t]{1,40})(?=\S)/y
const LINE = /[^\r\n]*/y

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
  const line =
    text
      .slice(Math.max(0, cueStart - 80), cueStart)
      .split(/\n|\\n/)
      .at(-1) ?? ''
  const stem = (matchAt(NAME_START, line, line.length)?.[1] ?? '').replace(/^[.-]+/, '')
  const before = line.slice(0, line.length - stem.length)
  const name = stem + text.slice(cueStart, end)
  // In a sentence a name has spaces: "my API key is …".
  const kind = kindOfName(/^key$/i.test(name) ? `${/(?:\w{1,20} )?$/.exec(before)?.[0]}${name}` : name)
  if (!kind) return undefined
  const block = kind === 'hint' ? undefined : readBlock(text, end)
  if (block) return block
  const compared = COMPARED.exec(before)
  const literal = compared && readValue(text, cueStart - line.length + compared.index)
  if (literal && isSecret({ name, kind, link: 'spaced', before: '', value: literal })) return literal.span()
  for (const { pattern, link, ...around } of LINKS) {
    const tie = around.before?.test(before) === false ? null : matchAt(pattern, text, end)
    const value = tie && readValue(text, end + tie[0].length)
    if (!value || around.after?.test(value.after) === false) continue
    if (!isSecret({ name, kind, link, before, value })) continue
    if (value.quote || kind !== 'password') return value.span()
    return widen(text, value.span(), link === 'spaced' && /^\s*$/.test(before))
  }
  return undefined
}

/** A value given to a secret-like name, in any syntax or in a sentence. */
export const assignments = atCue(NAME_CUES, readAssignment, { anyCase: true })
