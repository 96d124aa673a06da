/** How firmly a name is tied to what follows it. */
export type Link =
  /** `NAME=value` with no spaces, a flag or an element: what follows is a literal. */
  | 'tight'
  /** `name = value`, `name: value`: a literal in a config file, and anything at all in code. */
  | 'spaced'
  /** "the password is …" */
  | 'spoken'
  /** Only a space, a bracket or a line break. */
  | 'adjacent'

interface Way {
  link: Link
  /** From the end of the name to the start of the value. */
  pattern: RegExp
  /** What the line must hold before the name (sticky, looking behind), and after the value. */
  before?: RegExp
  after?: RegExp
}

const r = String.raw
const QUOTE = r`(?:\\{0,7}["'\x60]|&quot;)`
const GAP = r`[ \t]{0,40}`
const BREAK = r`(?:\r?\n|\\{1,4}n)`
/** What closes a name: its quote, an index, Markdown's bold, a terminal's colour. */
const CLOSE = r`${QUOTE}?(?:\[\d{0,4}\]|\])?\*{0,2}(?:\x1b\[\d{0,3}[mK]){0,2}`
const OWNER = r`(?: \([\w -]{1,30}\)| (?:for|of|to|on|in|at|from|we|I|you)(?: [\w@.'/-]{1,40}){1,5}?)?`
const VERB = r`(?:is|was|are|(?:should|will|must|would) be)(?: (?:now|still|just|actually|currently|set to|changed to))?`

function way(link: Link, source: string, around: Pick<Way, 'before' | 'after'> = {}): Way {
  return { link, pattern: new RegExp(source, 'iy'), ...around }
}

/** The first way that fits and leads to a secret counts. */
export const WAYS: Way[] = [
  // password: str = "…"
  way('spaced', r`\??:? [\w&'.<>[\]|? ]{1,40}= ?(?:useState\()?(?=${QUOTE})`),
  // PASSWORD=…, and the shell's default in ${PASSWORD:-…}
  way('tight', r`=(?:\\\r?\n[ \t]{0,40}|(?![=>\s]))|:-(?=[^\s}]{1,200}\})|%3D`),
  // --password …, also in a list of arguments
  way('tight', r`[ \t]{1,4}(?![-<[|>]|(?:flag|option|argument|and|or|is|to)\b)`, { before: /(?<=(?:^|[\s"'`])--?)/y }),
  way('tight', r`${QUOTE}, ?(?=${QUOTE}[^-])`, { before: /(?<=["']--)/y }),
  way('spaced', r`${CLOSE}${GAP}(?::{1,3}=|=>|\?=|=(?!=)|:(?!:|-\S)|：|<-)(?:\*\*(?= ))?${GAP}`),
  // password == "…", env.TOKEN ?? "…"
  way('spaced', r`${CLOSE}\)? ?(?:[!=]==?|\|\||\?\?| or )${GAP}(?=${QUOTE})`),
  // <password>…</password>, <property name="password">…</property>, and a property list
  way('tight', r`(?:"|(?: [^<>]{1,80})?)>\s{0,40}(?:<!\[CDATA\[)?`, {
    before: /(?<=<(?:\w+:)?| (?:name|key)=")/y,
    after: /^(?:\]\]>|[^<]*<\/|\s*$)/,
  }),
  way('tight', r`</key>\s{0,40}<string>`),
  // key="Password" value="…", and `name: DB_PASSWORD` above `value: …`
  way('spaced', r`${QUOTE}?(?:,| \{)?${BREAK}?\s{0,40}${QUOTE}?(?:value|default)${QUOTE}? ?[:=] ?`),
  // Terraform: variable "db_password" { type = string ⏎ default = "…" }
  way('spaced', r`" \{[^{}]{1,300}?\n[ \t]{0,40}default {0,40}= ?(?=")`, { before: /(?<=variable ")/y }),
  // getByLabel('Password').fill('…')
  way('spaced', r`${QUOTE}?\]?${QUOTE}?\)\.(?:fill|type|send_?keys)\((?=${QUOTE})`),
  // define('DB_PASSWORD', '…')
  way('spaced', r`${QUOTE}, ?(?=${QUOTE})`, { before: /(?<=\( ?\\*["'][^\s"']{0,20})/y, after: /^ ?\)/ }),
  // setPassword("…"), and the first of a list
  way('adjacent', r`\((?=${QUOTE})|${CLOSE}(?: ?[:=] ?\[\s{0,40}(?=${QUOTE})|\] = useState\()`),
  way('spoken', r`${CLOSE}${OWNER}(?: ${VERB}:?|'s|:| ->| →) {1,4}(?:\*\*)?| ?(?:是|为|は)[:：]? ?| (?:ist|es|est) `),
  way('spoken', r`${OWNER} (?:to|as) `, { before: /(?<=\b(?:set|reset|changed?|updated?) (?:\S+ ){0,3})/iy }),
  // Alone in a code block.
  way('adjacent', r`${CLOSE}${OWNER}(?: ${VERB}:?|:)\*{0,2}\s{1,8}\x60{3}\w{0,12}\r?\n(?=\S{1,200}\r?\n\x60{3})`),
  // On the next line, unless that starts another entry.
  way('adjacent', r`${CLOSE} ?[:=]${GAP}${BREAK}\s{0,40}(?:- )?(?!["']?[\w.-]{1,60}["']?:)`),
  way('adjacent', r`[ \t]{1,40}(?:[|–—-] {1,40})?`),
]
