const MINUTE = 60_000
const HOUR = 60 * MINUTE
const DAY = 24 * HOUR

/** The sentences are English, so the figures in them are too, but in the user's own variety of it. */
const locale = navigator.language.startsWith('en') ? navigator.language : 'en'

function numbers(options: Intl.NumberFormatOptions) {
  const formatter = new Intl.NumberFormat(locale, options)
  return (amount: number) => formatter.format(amount)
}

export function dates(options: Intl.DateTimeFormatOptions) {
  const formatter = new Intl.DateTimeFormat(locale, options)
  return (time: number | Date) => formatter.format(time)
}

export const whole = numbers({ maximumFractionDigits: 0 })
export const compact = numbers({ notation: 'compact', maximumFractionDigits: 1 })
export const date = dates({ dateStyle: 'medium' })
export const dateTime = dates({ dateStyle: 'medium', timeStyle: 'short' })
export const dayAndSecond = dates({
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
  second: '2-digit',
})

const currency = numbers({ style: 'currency', currency: 'USD' })

export function dollars(amount: number | null): string {
  if (amount === null) return 'unpriced'
  return amount > 0 && amount < 0.005 ? `< ${currency(0.01)}` : currency(amount)
}

export function duration(milliseconds: number): string {
  if (milliseconds < MINUTE) return `${compact(milliseconds / 1000)} s`
  if (milliseconds < HOUR) return `${whole(milliseconds / MINUTE)} min`
  return milliseconds < 2 * DAY ? `${compact(milliseconds / HOUR)} h` : `${whole(milliseconds / DAY)} days`
}

export function ago(time: number, now: number): string {
  const age = now - time
  if (age < MINUTE) return 'just now'
  return age < 7 * DAY ? `${duration(age < HOUR ? age : age - (age % HOUR))} ago` : date(time)
}

/** Midnight, `days` from today. Counted on the calendar, as a day is not always 24 hours. */
export function startOfDay(days: number, from = new Date()): number {
  return new Date(from.getFullYear(), from.getMonth(), from.getDate() + days).getTime()
}

export function folderName(directory: string): string {
  return directory.split(/[\\/]/).findLast(Boolean) ?? directory
}

export const titleOf = (session: { title: string | null }) => session.title || 'Untitled session'
