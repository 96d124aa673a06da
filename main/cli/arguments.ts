import { InvalidArgumentError, Option } from 'commander'

const UNITS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }

/** `2027-01-31` (local midnight), an ISO time, `today`, `yesterday`, an age such as `7d`, or a time from our JSON. */
export function parseTime(typed: string): number {
  const text = typed.trim().toLowerCase()
  const age = /^(\d+) ?(m|mins?|minutes?|h|hours?|d|days?|w|weeks?)( ago)?$/.exec(text)
  if (age) return Date.now() - Number(age[1]) * UNITS[age[2]![0]!]!
  if (text === 'today' || text === 'yesterday') return new Date().setHours(text === 'today' ? 0 : -24, 0, 0, 0)
  if (/^\d{13}$/.test(text)) return Number(text)

  const [, date, clock] = /^(\d{4}[-/.]\d\d?[-/.]\d\d?)(?:[t ](.+))?$/.exec(text) ?? []
  const day = date?.replace(/\D(\d+)/g, (_, digits: string) => `-${digits.padStart(2, '0')}`)
  const time = Date.parse(`${day}T${clock?.toUpperCase() ?? '00:00'}`)
  // Date.parse would take 30 February for a day in March.
  if (Number.isNaN(time) || !new Date(day!).toISOString().startsWith(day!)) {
    throw new InvalidArgumentError(
      'Use a date such as 2027-01-31, a time such as 2027-01-31T14:00, or an age such as 7d.',
    )
  }
  return time
}

export function parseCount(typed: string): number {
  if (!/^\d{1,15}$/.test(typed.trim())) throw new InvalidArgumentError('Use a whole number.')
  return Number(typed)
}

export function parseLimit(typed: string): number {
  if (!parseCount(typed)) throw new InvalidArgumentError('Use 1 or more.')
  return parseCount(typed)
}

export function parseSeconds(typed: string): number {
  if (!(Number(typed) > 0)) throw new InvalidArgumentError('Use a number of seconds above 0.')
  return Number(typed)
}

/** An option that takes one of a few words, in any letter case. */
export function choiceOption(flags: string, description: string, choices: readonly string[]): Option {
  const option = new Option(flags, description).choices(choices)
  const check = option.parseArg!
  return option.argParser((typed, previous) => check(typed.trim().toLowerCase(), previous))
}
