import { startOfDay } from '../lib/format.ts'
import { Choice, Input } from './inputs.tsx'

const PRESETS = [
  ['1', 'Today'],
  ['7', '7 days'],
  ['30', '30 days'],
  ['all', 'All time'],
  ['dates', 'Dates'],
] as const

export interface Range {
  preset: (typeof PRESETS)[number][0]
  /** The first and last day, as a date input gives them. */
  from?: string
  to?: string
}

export function bounds({ preset, from, to }: Range): { since?: number; before?: number } {
  if (preset === 'all') return {}
  if (preset !== 'dates') return { since: startOfDay(1 - Number(preset)) }
  const midnight = (days: number, day?: string) => (day ? startOfDay(days, new Date(`${day}T12:00`)) : undefined)
  return { since: midnight(0, from), before: midnight(1, to) }
}

export function RangePicker({ value, onChange }: { value: Range; onChange: (range: Range) => void }) {
  const day = (key: 'from' | 'to', label: string) => (
    <Input
      type="date"
      label={label}
      min={key === 'to' ? value.from : undefined}
      max="9999-12-31"
      value={value[key] ?? ''}
      onChange={(text) => onChange({ ...value, [key]: text })}
    />
  )
  return (
    <div className="row wrap">
      <Choice
        label="Period"
        options={PRESETS}
        value={value.preset}
        onChange={(preset) => onChange({ ...value, preset })}
      />
      {value.preset === 'dates' && (
        <div className="row">
          {day('from', 'First day')} to {day('to', 'Last day')}
        </div>
      )}
    </div>
  )
}
