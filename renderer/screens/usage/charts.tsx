import { Fragment } from 'react'
import type { UsageRow } from '../../../shared/api/usage.ts'
import { count } from '../../../shared/format.ts'
import { date, dates, startOfDay } from '../../lib/format.ts'
import type { Measure } from './measures.ts'

const MOST_BARS = 92
const DAY = 86_400_000
const HOURS = Array.from({ length: 24 }, (_, hour) => hour)
const HOUR_NAMES = HOURS.map((hour) => new Date(2000, 0, 1, hour)).map(dates({ hour: 'numeric' }))
const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat']

interface Bar {
  start: string
  label: string
  amount: number
}

function hourBars(rows: UsageRow[], measure: Measure): Bar[] {
  const bars = HOUR_NAMES.map((label) => ({ start: label, label, amount: 0 }))
  for (const row of rows) bars[Number(row.key.slice(-2))]!.amount += measure.of(row) ?? 0
  return bars
}

/** Days without use keep their place, and a long period has several days to a bar. */
function dayBars(rows: UsageRow[], measure: Measure, period: { since?: number; before?: number }): Bar[] {
  const days = rows.map((row) => ({ time: new Date(`${row.key}T00:00`).getTime(), amount: measure.of(row) ?? 0 }))
  const times = days.map(({ time }) => time)
  const first = Math.min(period.since ?? Infinity, ...times)
  const last = Math.max(period.since && !period.before ? startOfDay(0) : 0, ...times)
  const dayOf = (time: number) => Math.round((time - first) / DAY)
  const width = Math.ceil((dayOf(last) + 1) / MOST_BARS)
  const bars = Array.from({ length: Math.floor(dayOf(last) / width) + 1 }, (_, index) => {
    const start = date(startOfDay(index * width, new Date(first)))
    return { start, label: width > 1 ? `${width} days from ${start}` : start, amount: 0 }
  })
  for (const { time, amount } of days) bars[Math.floor(dayOf(time) / width)]!.amount += amount
  return bars
}

interface TimelineProps {
  rows: UsageRow[]
  measure: Measure
  asked: { by?: string; since?: number; before?: number }
}

export function Timeline({ rows, measure, asked }: TimelineProps) {
  const bars = asked.by === 'hour' ? hourBars(rows, measure) : dayBars(rows, measure, asked)
  const top = Math.max(...bars.map(({ amount }) => amount))
  return (
    <div className="timeline">
      <small>{measure.show(top)}</small>
      <ol>
        {bars.map(({ label, amount }) => (
          <li key={label} title={`${label}: ${measure.show(amount)}`}>
            <span style={{ height: `${top && (100 * amount) / top}%` }} />
            {amount > 0 && <span className="unseen">{`${label}: ${measure.show(amount)}`}</span>}
          </li>
        ))}
      </ol>
      <small className="row" aria-hidden>
        <span className="grow">{bars[0]?.start}</span>
        {bars.length > 1 && bars.at(-1)?.start}
      </small>
    </div>
  )
}

export function WeekMap({ rows }: { rows: UsageRow[] }) {
  const calls = new Map(rows.map((row) => [row.key.split(' ').map(Number).join(), row.calls]))
  const top = Math.max(1, ...calls.values())
  const cell = (day: number, hour: number) => {
    const amount = calls.get(`${day},${hour}`) ?? 0
    return { amount, label: `${WEEKDAYS[day]} ${HOUR_NAMES[hour]}: ${count(amount, 'model call')}` }
  }
  const days = [1, 2, 3, 4, 5, 6, 0].map((day) => ({
    name: WEEKDAYS[day],
    cells: HOURS.map((hour) => cell(day, hour)),
  }))
  const busiest = days.flatMap(({ cells }) => cells).find(({ amount }) => amount === top)
  return (
    <>
      <div className="week-map" aria-hidden>
        {days.map(({ name, cells }) => (
          <Fragment key={name}>
            <small>{name}</small>
            {cells.map(({ amount, label }) => (
              <span
                key={label}
                title={label}
                style={amount ? { background: 'var(--chart)', opacity: 0.2 + (0.8 * amount) / top } : undefined}
              />
            ))}
          </Fragment>
        ))}
        <i />
        {[0, 6, 12, 18].map((hour) => (
          <small key={hour} className="hour">
            {HOUR_NAMES[hour]}
          </small>
        ))}
      </div>
      {busiest && <small>The busiest hour is {busiest.label}.</small>}
    </>
  )
}
