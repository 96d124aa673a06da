import './usage.css'
import { ChartColumn } from 'lucide-react'
import { useState } from 'react'
import type { Input } from '../../../shared/api/index.ts'
import type { Usage as UsageData } from '../../../shared/api/usage.ts'
import { count } from '../../../shared/format.ts'
import { useQuery } from '../../api/use-query.ts'
import { Button } from '../../components/Button.tsx'
import { Empty, Loaded } from '../../components/feedback.tsx'
import { Choice } from '../../components/inputs.tsx'
import { Card, Figures, Page } from '../../components/layout.tsx'
import { bounds, type Range, RangePicker } from '../../components/RangePicker.tsx'
import { compact, dollars, duration, whole } from '../../lib/format.ts'
import { ProjectSelect } from '../../status/pickers.tsx'
import { Breakdown } from './Breakdown.tsx'
import { Timeline, WeekMap } from './charts.tsx'
import { allTokens, MEASURES } from './measures.ts'

const MEASURE_NAMES = [
  ['cost', 'Cost'],
  ['estimate', 'At API prices'],
  ['tokens', 'Tokens'],
] as const

export function Usage() {
  const [range, setRange] = useState<Range>({ preset: '30' })
  const [project, setProject] = useState('')
  const [chosen, setChosen] = useState<(typeof MEASURE_NAMES)[number][0]>()
  const scope = { project: project || undefined, ...bounds(range) }
  const usage = useQuery('usage', { ...scope, by: range.preset === '1' ? 'hour' : 'day' })
  // On a subscription OpenCode records no cost, and a chart of it would be empty.
  const measure = chosen ?? (usage.data?.totals.cost ? 'cost' : 'tokens')
  return (
    <Page
      title="Usage"
      tools={
        <>
          <RangePicker value={range} onChange={setRange} />
          <ProjectSelect value={project} onChange={setProject} />
        </>
      }
    >
      <Loaded query={usage}>
        {(data) =>
          data.rows.length ? (
            <>
              <Totals usage={data} />
              <Card
                title="Over time"
                tools={<Choice label="Measure" options={MEASURE_NAMES} value={measure} onChange={setChosen} />}
              >
                <Timeline rows={data.rows} measure={MEASURES[measure]} asked={usage.answered!} />
              </Card>
              <Breakdown scope={scope} measure={MEASURES[measure]} />
              <div className="columns">
                <Activity scope={scope} />
                <Tokens usage={data} />
              </div>
            </>
          ) : (
            <Empty icon={ChartColumn} title="No model calls in this period">
              {range.preset !== 'all' && <Button label="Show all time" onPress={() => setRange({ preset: 'all' })} />}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  )
}

function Totals({ usage: { totals, graphiti } }: { usage: UsageData }) {
  const { unpriced } = totals
  return (
    <Figures
      figures={[
        ['Cost', dollars(totals.cost), 'as OpenCode recorded it'],
        [
          'At API prices',
          dollars(totals.estimate),
          unpriced.length ? `without ${count(unpriced.length, 'unpriced model')}` : 'estimated',
        ],
        ['Tokens', compact(allTokens(totals)), `in ${count(totals.sessions, 'session')}`],
        [
          'Graphiti',
          dollars(graphiti.episodes ? graphiti.cost : 0),
          `${compact(graphiti.tokens)} tokens, ${graphiti.measured ? 'measured' : 'estimated'}`,
        ],
      ]}
    />
  )
}

function Activity({ scope }: { scope: Input<'usage'> }) {
  const usage = useQuery('usage', { ...scope, by: 'weekhour' })
  return (
    <Card title="When you work">
      <Loaded query={usage}>{({ rows }) => <WeekMap rows={rows} />}</Loaded>
    </Card>
  )
}

function Tokens({ usage: { totals } }: { usage: UsageData }) {
  const { tokens, calls, completionMs } = totals
  return (
    <Card title="Tokens and calls">
      <Figures
        figures={[
          ['Input', compact(tokens.input)],
          ['Output', compact(tokens.output)],
          ['Reasoning', compact(tokens.reasoning)],
          ['Cache read', compact(tokens.cacheRead)],
          ['Cache write', compact(tokens.cacheWrite)],
          ['Model calls', whole(calls), completionMs === null ? undefined : `${duration(completionMs)} on average`],
        ]}
      />
    </Card>
  )
}
