import { useState } from 'react'
import type { Input } from '../../../shared/api/index.ts'
import type { UsageRow } from '../../../shared/api/usage.ts'
import { useQuery } from '../../api/use-query.ts'
import { Button } from '../../components/Button.tsx'
import { Loaded } from '../../components/feedback.tsx'
import { Choice } from '../../components/inputs.tsx'
import { Card } from '../../components/layout.tsx'
import { href } from '../../lib/route.ts'
import { type Measure, MEASURES } from './measures.ts'

const GROUPINGS = [
  ['model', 'Model'],
  ['project', 'Project'],
  ['session', 'Session'],
  ['tool', 'Tool'],
] as const

const COLUMNS = [
  ['Calls', MEASURES.calls],
  ['Tokens', MEASURES.tokens],
  ['Cost', MEASURES.cost],
  ['At API prices', MEASURES.estimate],
] as const

export function Breakdown({ scope, measure }: { scope: Input<'usage'>; measure: Measure }) {
  const [by, setBy] = useState<(typeof GROUPINGS)[number][0]>('model')
  const usage = useQuery('usage', { ...scope, by })
  const shown = usage.answered?.by ?? by
  return (
    <Card title="Breakdown" tools={<Choice label="Group by" options={GROUPINGS} value={by} onChange={setBy} />}>
      <Loaded query={usage}>
        {({ rows }) => (
          <Table key={shown} rows={rows} by={shown} measure={shown === 'tool' ? MEASURES.calls : measure} />
        )}
      </Loaded>
    </Card>
  )
}

function Table({ rows, by, measure }: { rows: UsageRow[]; by: string; measure: Measure }) {
  const [limit, setLimit] = useState(10)
  const size = (row: UsageRow) => measure.of(row) ?? 0
  const sorted = rows.toSorted((a, b) => size(b) - size(a))
  const columns = by === 'tool' ? COLUMNS.slice(0, 1) : COLUMNS
  const top = (sorted[0] && size(sorted[0])) || 1
  return (
    <>
      <table className="breakdown" aria-label={`Usage by ${by}`}>
        <thead>
          <tr>
            <th className="capital">{by}</th>
            {columns.map(([title]) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.slice(0, limit).map((row) => (
            <tr key={row.key}>
              <td className="wide" title={row.key}>
                <span className="clip">
                  {by === 'session' ? <a href={href('history', { session: row.key })}>{row.label}</a> : row.label}
                </span>
                <span className="share" style={{ width: `${(100 * size(row)) / top}%` }} />
              </td>
              {columns.map(([title, { of, show }]) => (
                <td key={title}>{show(of(row))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && <Button look="quiet" label="Show more" onPress={() => setLimit(limit * 4)} />}
    </>
  )
}
