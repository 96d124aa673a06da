import { PRICE_TABLE, priceOfCall, ratesOf } from '../prices.ts'
import type { Sqlite } from './sqlite.ts'

/** What one session spent on one model in a quarter of an hour, or on one tool in a day. */
export type Slot = [
  startOrTool: number | string,
  sessionId: number,
  model: string,
  estimate: number | null,
  calls: number,
  cost: number,
  input: number,
  output: number,
  reasoning: number,
  cacheRead: number,
  cacheWrite: number,
  timedCalls: number,
  duration: number,
]
type SlotKind = 'time' | 'tool'

type Call = [
  created: number,
  sessionId: number,
  model: string,
  cost: number,
  input: number,
  output: number,
  reasoning: number,
  cacheRead: number,
  cacheWrite: number,
  duration: number | null,
  tools: string | null,
]

const DAY = 86_400_000
/** Every time zone's offset, and every change of it, is a whole number of these. */
const QUARTER_HOUR = 900_000
const DAYS_PER_WRITE = 30

/**
 * Visits the calls of a period a day at a time, added up as far as any report allows. Whole past days come from
 * `usage_day`, and are saved there when missing. Today changes too often for that to pay.
 */
export async function visitSlots(
  memory: Sqlite,
  kind: SlotKind,
  { since = 0, before = Infinity }: { since?: number; before?: number },
  visit: (slots: Slot[]) => void,
): Promise<void> {
  const whole = (day: number) => day * DAY >= since && (day + 1) * DAY <= Math.min(before, Date.now())
  const range = (day: number) => [Math.max(since, day * DAY), Math.min(before, (day + 1) * DAY)]
  const saved = new Map(
    memory.tuples<[number, string]>(
      'SELECT day, slots FROM usage_day WHERE day >= ? AND day < ? AND kind = ? AND prices = ?',
      since / DAY,
      Math.floor(before / DAY),
      kind,
      PRICE_TABLE,
    ),
  )
  for (const json of saved.values()) visit(JSON.parse(json) as Slot[])

  const missing = unsavedDays(memory, since, before, saved)
  for (let at = 0; at < missing.length; at += DAYS_PER_WRITE) {
    const days = missing.slice(at, at + DAYS_PER_WRITE)
    const models = days.flatMap((day) =>
      memory.tuples<[string]>(
        'SELECT DISTINCT model FROM model_call WHERE created >= ? AND created < ?',
        ...range(day),
      ),
    )
    const rates = await ratesOf(memory, [...new Set(models.flat())])
    const addUpDays = () => {
      for (const day of days) {
        const calls = callsBetween(memory, range(day))
        const slots = addUp(calls, kind, rates)
        visit(slots)
        // A model that arrived while the prices were loading would be saved as unpriced.
        if (!whole(day) || !calls.every((call) => rates.has(call[2]))) continue
        memory.run('REPLACE INTO usage_day VALUES (?, ?, ?, ?)', day, kind, PRICE_TABLE, JSON.stringify(slots))
      }
    }
    // Under the write lock, so that no call slips in between adding a day up and saving it.
    if (days.some(whole)) memory.transaction(addUpDays)
    else addUpDays()
  }
}

/** One seek for each gap between saved days, rather than a scan of every call. */
function unsavedDays(memory: Sqlite, since: number, before: number, saved: Map<number, unknown>): number[] {
  const days: number[] = []
  for (let from = since; ;) {
    const next = memory.value<number>(
      'SELECT created FROM model_call WHERE created >= ? AND created < ? ORDER BY created LIMIT 1',
      from,
      before,
    )
    if (next === undefined) return days
    let day = Math.floor(next / DAY)
    if (!saved.has(day)) days.push(day)
    while (saved.has(day + 1)) day++
    from = (day + 1) * DAY
  }
}

function callsBetween(memory: Sqlite, range: number[]): Call[] {
  return memory.tuples<Call>(
    `SELECT created, session_id, model, cost, input, output, reasoning, cache_read, cache_write, duration, tools
     FROM model_call WHERE created >= ? AND created < ?`,
    ...range,
  )
}

function addUp(calls: Call[], kind: SlotKind, rates: Awaited<ReturnType<typeof ratesOf>>): Slot[] {
  const slots = new Map<string, Slot>()
  for (const [created, session, model, cost, input, output, reasoning, cacheRead, cacheWrite, ms, tools] of calls) {
    const prices = rates.get(model)
    const keys = kind === 'time' ? [created - (created % QUARTER_HOUR)] : (JSON.parse(tools ?? '[]') as string[])
    // A call that used several tools is shared evenly among them.
    const share = 1 / keys.length
    const estimate = prices && priceOfCall(prices, { input, output, reasoning, cacheRead, cacheWrite }, created)
    for (const key of keys) {
      const name = `${key} ${session} ${model}`
      let slot = slots.get(name)
      if (!slot) slots.set(name, (slot = [key, session, model, null, 0, 0, 0, 0, 0, 0, 0, 0, 0]))
      if (typeof estimate === 'number') slot[3] = (slot[3] ?? 0) + estimate * share
      slot[4] += 1
      slot[5] += cost * share
      slot[6] += input * share
      slot[7] += output * share
      slot[8] += reasoning * share
      slot[9] += cacheRead * share
      slot[10] += cacheWrite * share
      slot[11] += ms === null ? 0 : 1
      slot[12] += ms ?? 0
    }
  }
  return [...slots.values()].map((slot) => slot.map(shorten) as Slot)
}

/** Sums of fractions grow long tails, which take most of the time of parsing them again. */
function shorten(value: Slot[number]): Slot[number] {
  return typeof value === 'number' && !Number.isInteger(value) ? Math.round(value * 1e9) / 1e9 : value
}
