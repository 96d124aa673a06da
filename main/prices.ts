import type { ConditionalPrice, ModelPrice } from '@pydantic/genai-prices'
import manifest from '../package.json' with { type: 'json' }
import type { Tokens } from '../shared/api/usage.ts'
import { note } from './memory/notes.ts'
import type { Sqlite } from './memory/sqlite.ts'

/** A model's prices over time, or null when it has none. */
export type Rates = ConditionalPrice[] | null

export const PRICE_TABLE = manifest.devDependencies['@pydantic/genai-prices']

/** The table takes as long to load as a whole report may, so the few entries in use are kept in the memory. */
const ratesNote = note<{ table: string; models: [string, Rates][] }>('rates')

/** Models are `provider/model`, or a bare name. */
export async function ratesOf(memory: Sqlite, models: string[]): Promise<Map<string, Rates>> {
  const saved = ratesNote.read(memory)
  const rates = new Map(saved?.table === PRICE_TABLE ? saved.models : [])
  const missing = models.filter((model) => !rates.has(model))
  if (!missing.length) return rates

  const { calcPrice } = await import('@pydantic/genai-prices')
  for (const model of missing) {
    const [providerId, ...name] = model.split('/')
    // A subscription or a proxy has no price list of its own: the estimate is what the model's maker charges.
    const found =
      (name.length ? calcPrice({}, name.join('/'), { providerId }) : null) ?? calcPrice({}, name.at(-1) ?? model)
    const prices = found?.model.prices
    rates.set(model, prices ? (Array.isArray(prices) ? prices : [{ prices }]) : null)
  }
  ratesNote.write(memory, { table: PRICE_TABLE, models: [...rates] })
  return rates
}

/** Dollars for the sum of many short calls, at today's prices, or null when the model has no known price. */
export async function priceOf(memory: Sqlite, model: string, tokens: Partial<Tokens>): Promise<number | null> {
  const rates = (await ratesOf(memory, [model])).get(model)
  const all = { input: 0, output: 0, reasoning: 0, cacheRead: 0, cacheWrite: 0, ...tokens }
  return rates ? charge(pricesAt(rates, Date.now()), all, 0) : null
}

/** Dollars for one call: at the prices of its time, and in the tier that the size of its prompt puts it in. */
export function priceOfCall(rates: ConditionalPrice[], tokens: Tokens, time: number): number {
  return charge(pricesAt(rates, time), tokens, tokens.input + tokens.cacheRead + tokens.cacheWrite)
}

function pricesAt(rates: ConditionalPrice[], time: number): ModelPrice {
  const current = rates.findLast(({ constraint }) => {
    if (!constraint) return true
    if (constraint.type === 'start_date') return time >= Date.parse(constraint.start_date)
    const clock = new Date(time).toISOString().slice(11, 19)
    const [start, end] = [constraint.start_time.slice(0, 8), constraint.end_time.slice(0, 8)]
    return start < end ? clock >= start && clock < end : clock >= start || clock < end
  })
  return (current ?? rates[0]!).prices
}

function charge(prices: ModelPrice, tokens: Tokens, promptSize: number): number {
  const rate = (name: string) => {
    const price = prices[`${name}_mtok`]
    if (typeof price !== 'object') return price
    return price.tiers.findLast((tier) => promptSize > tier.start)?.price ?? price.base
  }
  const input = rate('input') ?? 0
  const perMillion =
    tokens.input * input +
    tokens.cacheRead * (rate('cache_read') ?? input) +
    tokens.cacheWrite * (rate('cache_write') ?? input) +
    (tokens.output + tokens.reasoning) * (rate('output') ?? 0)
  return perMillion / 1e6
}
