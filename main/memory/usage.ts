import type { Usage, USAGE_GROUPINGS, UsageFigures } from '../../shared/api/usage.ts'
import { type SessionFilter, sessionCondition } from './session-filter.ts'
import type { Sqlite } from './sqlite.ts'
import { type Slot, slotsOf } from './usage-slots.ts'

export type Grouping = (typeof USAGE_GROUPINGS)[number]

const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat']

/** `since` and `before` pick calls; the rest of the filter picks sessions. */
export async function usageOf(memory: Sqlite, by: Grouping, filter: SessionFilter): Promise<Omit<Usage, 'graphiti'>> {
  const { since, before, ...sessions } = filter
  const { where, values } = sessionCondition(sessions)
  const chosen = where === 'true' ? null : memory.tuples<[number]>(`SELECT id FROM session WHERE ${where}`, values)
  const ids = chosen && new Set(chosen.flat())
  const slots = async (kind: 'time' | 'tool') => {
    const all = await slotsOf(memory, kind, since, before)
    return ids ? all.filter((slot) => ids.has(slot[1])) : all
  }

  const timed = await slots('time')
  const { keyOf, labelOf } = grouping(memory, by)
  const groups = new Map<string, Slot[]>()
  for (const slot of by === 'tool' ? await slots('tool') : timed) {
    const key = keyOf(slot)
    if (key !== undefined && !groups.get(key)?.push(slot)) groups.set(key, [slot])
  }
  const rows = [...groups].map(([key, group]) => ({ key, label: labelOf?.(key) ?? key, ...figuresOf(group) }))
  if (by === 'day' || by === 'hour') rows.sort((one, other) => (one.key < other.key ? -1 : 1))
  else if (by === 'weekhour') rows.sort((one, other) => hourOfWeek(one.key) - hourOfWeek(other.key))
  else if (by === 'tool') rows.sort((one, other) => other.calls - one.calls)
  else rows.sort((one, other) => other.cost - one.cost || other.calls - one.calls)
  return { totals: figuresOf(timed), rows }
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
  const local = (format: (time: Date) => string) => (slot: Slot) => format(new Date(slot[0]))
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
const dollars = (sum: number) => Math.round(sum * 1e8) / 1e8

function figuresOf(slots: Slot[]): UsageFigures {
  const sessions = new Set<number>()
  const unpriced = new Set<string>()
  const sum = { estimate: 0, calls: 0, cost: 0, input: 0, output: 0, reasoning: 0, read: 0, write: 0, timed: 0, ms: 0 }
  let priced = false
  for (const slot of slots) {
    sessions.add(slot[1])
    if (slot[3] === null) unpriced.add(slot[2])
    else priced = true
    sum.estimate += slot[3] ?? 0
    sum.calls += slot[4]
    sum.cost += slot[5]
    sum.input += slot[6]
    sum.output += slot[7]
    sum.reasoning += slot[8]
    sum.read += slot[9]
    sum.write += slot[10]
    sum.timed += slot[11]
    sum.ms += slot[12]
  }
  return {
    cost: dollars(sum.cost),
    estimate: priced ? dollars(sum.estimate) : null,
    unpriced: [...unpriced].sort(),
    tokens: {
      input: Math.round(sum.input),
      output: Math.round(sum.output),
      reasoning: Math.round(sum.reasoning),
      cacheRead: Math.round(sum.read),
      cacheWrite: Math.round(sum.write),
    },
    sessions: sessions.size,
    calls: sum.calls,
    completionMs: sum.timed ? Math.round(sum.ms / sum.timed) : null,
  }
}
