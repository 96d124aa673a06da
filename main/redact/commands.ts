import { atCue, matchAt, type Rule, type Span } from './rule.ts'
import { isStandIn, readValue } from './values.ts'

/** The rest of one command, across continued lines. */
const ARGUMENTS = String.raw`(?:[^\n|;&]|\\\r?\n|&(?!&)){0,400}?`

function valueAt(text: string, index: number): Span | undefined {
  const value = readValue(text, index)
  return value && !isStandIn(value.head) && (value.quote || !value.head.startsWith('-')) ? value.span() : undefined
}

/** A short flag means a password only to some programs: `-p` is more often a port. */
function flagOf(programs: string, flag: string): Rule {
  const pattern = new RegExp(String.raw`(?=[\w.-]{0,12}\s)${ARGUMENTS}\s(?:${flag})`, 'y')
  return atCue(programs, (text, _, end) => {
    const lead = matchAt(pattern, text, end)
    return lead ? valueAt(text, end + lead[0].length) : undefined
  })
}

const USER = new RegExp(
  String.raw`${ARGUMENTS}\s(?:-[a-zA-Z]{0,4}[uU]|--(?:proxy-)?user|-a)[ =]?\\?(["']?)[^\s:"'/]{0,100}[:%](?!//)`,
  'y',
)

/** `curl -u name:password`. The same flag gives `docker run` a user and a group. */
const userAndPassword = atCue('curl|http |https |smbclient', (text, _, end) => {
  const [lead, quote] = matchAt(USER, text, text[end - 1] === ' ' ? end - 1 : end) ?? []
  if (!lead) return undefined
  const start = USER.lastIndex
  const span = valueAt(text, start)
  const quoted = quote ? text.slice(start, start + 200).indexOf(quote) : 0
  return span && [start, Math.max(span[1], start + quoted)]
})

/** `echo … | sudo -S`, and the like. */
const piped = atCue('sudo -S|chpasswd|-stdin|--with-token|secret put|secret set|secret create', (text, start) => {
  const from = Math.max(0, start - 400)
  const echo = /\b(?:echo|printf)(?: -n| ['"]%s['"])? (?=[^|\n]+(?:\|[^|\n]*)?$)/.exec(text.slice(from, start))
  return echo ? valueAt(text, from + echo.index + echo[0].length) : undefined
})

const SQL_PASSWORD = /(?:with \w{1,40} )?by (?=\\?["'])/iy

function readIdentifiedBy(text: string, _: number, end: number): Span | undefined {
  const lead = matchAt(SQL_PASSWORD, text, end)
  return lead ? valueAt(text, end + lead[0].length) : undefined
}

export const commands: Rule[] = [
  flagOf('mysql|mariadb|7z', String.raw`-p(?=\S)`),
  flagOf('sshpass', '-p ?'),
  flagOf(' login|mongo|cypher-shell', '-p (?!\\d{1,5}\\b)'),
  flagOf('redis-cli|valkey-cli', '-a '),
  flagOf('sqlcmd|zip |mosquitto_', '-P ?'),
  flagOf('ssh-keygen', '-N '),
  flagOf('ldap', '-w '),
  flagOf('openssl', String.raw`-k |-K |-pass\w{0,4} pass:`),
  flagOf('htpasswd', String.raw`-\w{0,4}b\w{0,4} (?:-\w+ ){0,3}(?:\S{1,200} ){1,2}(?=[^\s|>&;])`),
  flagOf('secret set|secrets set', '(?:-b|--body)[ =]'),
  flagOf('ConvertTo-SecureString', String.raw`(?:-String )?(?=["'])`),
  flagOf('vault', 'login (?![\\w.]+=)'),
  userAndPassword,
  piped,
  atCue('identified ', readIdentifiedBy, { anyCase: true }),
]
