import type { Usage, USAGE_GROUPINGS, UsageFigures } from '../../shared/api/usage.ts'
import { type SessionFilter, sessionCondition } from './session-filter.ts'
import type { Sqlite } from './sqlite.ts'
import { type Slot, visitSlots } from './usage-slots.ts'

type Grouping = (typeof USAGE_GROUPINGS)[number]

const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat']

/** `since` and `before` pick calls; the rest of the filter picks sessions. */
export async function usageOf(memory: Sqlite, by: Grouping, filter: SessionFilter): Promise<Omit<Usage, 'graphiti'>> {
  const { since, before, ...sessions } = filter
  const { where, values } = sessionCondition(sessions)
  const chosen = where === 'true' ? null : memory.tuples<[number]>(`SELECT id FROM session WHERE ${where}`, values)
  const ids = chosen && new Set(chosen.flat())
  const { keyOf, labelOf } = grouping(memory, by)
  const total = new Tally()
  const groups = new Map<string, Tally>()
  const addToRow = (slot: Slot) => {
    const key = keyOf(slot)
    if (key === undefined) return
    const tally = groups.get(key) ?? groups.set(key, new Tally()).get(key)!
    tally.add(slot)
  }
  const each = (kind: 'time' | 'tool', add: (slot: Slot) => void) =>
    visitSlots(memory, kind, { since, before }, (slots) => {
      for (const slot of slots) if (!ids || ids.has(slot[1])) add(slot)
    })
  await each('time', (slot) => {
    total.add(slot)
    if (by !== 'tool') addToRow(slot)
  })
  if (by === 'tool') await each('tool', addToRow)

  const rows = [...groups].map(([key, tally]) => ({ key, label: labelOf?.(key) ?? key, ...tally.figures() }))
  if (by === 'day' || by === 'hour') rows.sort((one, other) => (one.key < other.key ? -1 : 1))
  else if (by === 'weekhour') rows.sort((one, other) => hourOfWeek(one.key) - hourOfWeek(other.key))
  else if (by === 'tool') rows.sort((one, other) => other.calls - one.calls)
  else rows.sort((one, other) => other.cost - one.cost || other.calls - one.calls)
  return { totals: total.figures(), rows }
}

function grouping(
  memory: Sqlite,
  by: Grouping,
): { keyOf: (slot: Slot) => string | undefined; labelOf?: (key: string) => string | undefined } {
  const named = (key: string, label: string) => {
    const json = memory.value<string>(
      `SELECT json_group_array(json_array(session.id, ${key}, ${label}))
       FROM session JOIN project ON project.id = project_id`,
    )
    const rows = JSON.parse(json!) as [number, string, string][]
    const keys = new Map(rows.map((row) => [row[0], row[1]]))
    const labels = new Map(rows.map((row) => [row[1], row[2]]))
    return { keyOf: (slot: Slot) => keys.get(slot[1]), labelOf: (key: string) => labels.get(key) }
  }
  const local = (format: (time: Date) => string) => {
    let last: Slot[0] | undefined
    let key = ''
    // Neighbouring slots are mostly of one time.
    return (slot: Slot) => (slot[0] === last ? key : (key = format(new Date((last = slot[0])))))
  }
  const day = (time: Date) => `${time.getFullYear()}-${pad(time.getMonth() + 1)}-${pad(time.getDate())}`
  switch (by) {
    case 'day':
      return { keyOf: local(day) }
    case 'hour':
      return { keyOf: local((time) => `${day(time)} ${pad(time.getHours())}`), labelOf: (key) => `${key}:00` }
    case 'weekhour':
      return {
        keyOf: local((time) => `${time.getDay()} ${time.getHours()}`),
        labelOf: (key) => `${WEEKDAYS[Number(key[0])]} ${pad(Number(key.slice(2)))}:00`,
      }
    case 'model':
      return { keyOf: (slot) => slot[2] }
    case 'tool':
      return { keyOf: (slot) => String(slot[0]) }
    case 'project':
      return named('project.directory', 'project.name')
    case 'session':
      return named('opencode_id', 'title')
  }
}

const pad = (value: number) => (value < 10 ? `0${value}` : `${value}`)
const hourOfWeek = (key: string) => Number(key[0]) * 24 + Number(key.slice(2))

class Tally {
  readonly #sessions = new Set<number>()
  readonly #unpriced = new Set<string>()
  #priced = false
  /** In the order of a slot's figures. */
  readonly #sums = new Float64Array(10)

  add(slot: Slot): void {
    this.#sessions.add(slot[1])
    if (slot[3] === null) this.#unpriced.add(slot[2])
    else this.#priced = true
    const sums = this.#sums
    for (let at = 0; at < 10; at++) sums[at]! += (slot[at + 3] as number | null) ?? 0
  }

  figures(): UsageFigures {
    const whole = (at: number) => Math.round(this.#sums[at]!)
    const dollars = (at: number) => Math.round(this.#sums[at]! * 1e7) / 1e7
    return {
      cost: dollars(2),
      estimate: this.#priced ? dollars(0) : null,
      unpriced: [...this.#unpriced].sort(),
      tokens: { input: whole(3), output: whole(4), reasoning: whole(5), cacheRead: whole(6), cacheWrite: whole(7) },
      sessions: this.#sessions.size,
      calls: whole(1),
      completionMs: whole(8) ? Math.round(whole(9) / whole(8)) : null,
    }
  }
}
