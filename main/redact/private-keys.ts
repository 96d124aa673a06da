import { atCue, matchAt, skip, type Rule, type Span } from './rule.ts'

/** Between two lines of a key there may be line breaks, escaped or not, quotes, indentation and a diff's marks. */
const SIGNS = /(?:\\[nr]|[^A-Za-z\d]){0,80}/y
const LINE_NUMBER = /(?:[\w./-]{1,80}[:-]\d{1,6}[:-]|\d{1,7}(?=[:|→\t]| +\S))?/y
const LINE =
  /(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}|[A-Za-z\d+/=]{16,}|[A-Za-z\d+/=]{1,15}(?=[\r\n\\"'…]|$|\.{3}| ?-{3})/y
const END_LINE = /END [A-Z\d ]{0,30}KEY(?: BLOCK)? ?-{0,5}/y
const FIRST_LINE = /[A-Za-z\d+/=]*/y
const LONG_RUN = /[A-Za-z\d+/]{16}/

/** Where the lines of a key stop, with or without its END line. */
function endOfKey(text: string, index: number): number {
  for (let end = skip(FIRST_LINE, text, index); ;) {
    const line = skip(SIGNS, text, skip(LINE_NUMBER, text, skip(SIGNS, text, end)))
    if (matchAt(END_LINE, text, line)) return skip(END_LINE, text, line)
    if (!matchAt(LINE, text, line)) return end
    end = skip(LINE, text, line)
  }
}

const BEGIN = /-{0,5} ?BEGIN [A-Z\d ]{0,30}$/
const END = /END [A-Z\d ]{0,30}$/
const LABEL_REST = /(?: BLOCK)? ?-{0,5}/y
const KEY_LINE = /[A-Za-z\d+/]{40}/
/** The largest RSA keys in use have about 6,400 characters. */
const LOOK_BACK = 8000

/** A key whose beginning was cut off, as by `tail`: the base64 lines above its END line. */
function linesAbove(text: string, index: number): number | undefined {
  let start: number | undefined
  let end = index
  for (let line = 0; index - end < LOOK_BACK && end > 0; line++) {
    const near = text.slice(Math.max(0, end - 200), end)
    const last = near.split(/\n|\\n/).at(-1) ?? ''
    if (last.includes('PRIVATE KEY')) break
    const run = LONG_RUN.exec(last)
    // The END line's own start and the key's last line may be short.
    if (line > 1 && !KEY_LINE.test(last) && !(run && last.length === end)) break
    if (run) start = end - last.length + run.index
    end -= last.length + (near.at(-last.length - 1) === 'n' ? 2 : 1)
  }
  return start
}

const labelled = atCue('PRIVATE KEY', (text, start, cueEnd): Span | undefined => {
  const before = text.slice(Math.max(0, start - 48), start)
  const labelEnd = skip(LABEL_REST, text, cueEnd)
  const begin = BEGIN.exec(before)?.[0]
  if (begin) {
    const end = endOfKey(text, labelEnd)
    return LONG_RUN.test(text.slice(labelEnd, end)) ? [start - begin.trimStart().length, end] : undefined
  }
  const label = END.exec(before)?.[0]
  const first = label === undefined ? undefined : linesAbove(text, start - label.length)
  return first === undefined ? undefined : [first, labelEnd]
})

// Without either label, a key is known by how it starts: RSA, PKCS #8, EC, Ed25519, OpenSSH, or a whole PEM in base64.
const KEY_START =
  /MII[A-Za-z\d+/]{2}[AQgw]IBA(?:AK|DAN)|MIG[HE]AgEAM|MHcCAQEE|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE|LS0tLS1CRUdJTiB(?:SU0EgUFJJ|QUklWQVRF|FQyBQUklW|PUEVOU1NI)/y

const unlabelled = atCue('MII|MIG|MHcC|MC4C|b3BlbnNz|LS0tLS1C', (text, start, end) =>
  matchAt(KEY_START, text, start) ? [start, endOfKey(text, end)] : undefined,
)

const putty = atCue('Private-Lines: ', (text, _, end) =>
  /\d/.test(text.charAt(end)) ? [end, endOfKey(text, end)] : undefined,
)

export const privateKeys: Rule[] = [labelled, unlabelled, putty]
