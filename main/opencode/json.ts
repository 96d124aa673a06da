// OpenCode's JSON differs between versions and may be damaged, so each field is taken only if it has the right type.

export type Fields = Record<string, unknown>

const NONE: Fields = {}

export const fields = (value: unknown): Fields => (typeof value === 'object' && value ? (value as Fields) : NONE)
export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
export const text = (value: unknown): string => (typeof value === 'string' ? value : '')
export const amount = (value: unknown): number => (Number.isFinite(value) ? (value as number) : 0)
/** A time or a count, fit for an INTEGER column. */
export const whole = (value: unknown): number => Math.min(Math.max(Math.round(amount(value)), 0), 8e15)

export function parseOrUndefined(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}
