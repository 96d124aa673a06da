import prettyBytes from 'pretty-bytes'
import { type ComponentType, useState } from 'react'
import type { Estimate } from '../../shared/api/delivery.ts'
import { count } from '../../shared/format.ts'
import { call } from '../api/client.ts'
import { useQuery } from '../api/use-query.ts'
import { closeDialog, Dialog } from '../components/Dialog.tsx'
import { Loaded, Notice } from '../components/feedback.tsx'
import type { FrameProps } from '../components/Form.tsx'
import { Figures } from '../components/layout.tsx'
import { bounds, type Range, RangePicker } from '../components/RangePicker.tsx'
import { toast } from '../components/Toast.tsx'
import { compact, dollars, duration, whole } from '../lib/format.ts'
import { isConnected, useStatus } from '../status/context.ts'
import { ProjectSelect } from '../status/pickers.tsx'
import { Reading } from '../status/Reading.tsx'

interface BackfillProps {
  directory?: string
  /** Why it is offered, when the user did not ask for it. */
  reason?: string
  frame?: ComponentType<FrameProps>
  onStarted?: () => void
}

/** How far the cost may have grown over the figure that the user agreed to. */
const TOLERANCE = 1.02

const OfferDialog = (props: FrameProps) => <Dialog cancel="Not now" {...props} />

export function Backfill({ reason, frame: Frame = OfferDialog, onStarted = closeDialog, ...initial }: BackfillProps) {
  const { projects, indexing, destination } = useStatus()
  const [directory, setDirectory] = useState(initial.directory ?? '')
  const [range, setRange] = useState<Range>({ preset: 'all' })
  const scope = { directory: directory || undefined, ...bounds(range) }
  // While history is still being read, the figures would be too low, and the backfill dearer than they said.
  const estimate = useQuery('backfill', indexing ? null : { ...scope, dryRun: true })

  async function run() {
    const { tokens } = await call('backfill', { ...scope, dryRun: true })
    if (tokens > estimate.data!.tokens * TOLERANCE)
      throw new Error('More history has been read since. Check the new estimate.')
    const { turns } = await call('backfill', scope)
    toast(`Queued ${count(turns, 'turn')}.`)
    onStarted()
  }

  return (
    <Frame
      title="Backfill past sessions"
      submit={{ label: 'Start backfill', run, disabled: estimate.loading || !estimate.data?.turns }}
    >
      <p className="muted">
        {reason} Earlier turns are sent oldest first, behind live ones. You can pause or cancel at any time.
      </p>
      <div className="row wrap">
        <ProjectSelect
          all="All connected projects"
          among={projects.filter(isConnected)}
          value={directory}
          onChange={setDirectory}
        />
        <RangePicker value={range} onChange={setRange} />
      </div>
      <div className="stack estimate" aria-live="polite" aria-busy={estimate.loading}>
        {indexing ? (
          <Reading>The estimate follows as soon as your history has been read.</Reading>
        ) : (
          <Loaded query={estimate}>{(data) => <Cost estimate={data} />}</Loaded>
        )}
      </div>
      {destination.server === 'none' && (
        <Notice tone="warning">Nothing is sent until you set up Graphiti in Settings.</Notice>
      )}
    </Frame>
  )
}

function Cost({ estimate }: { estimate: Estimate }) {
  const { sessions, turns, tokens, bytes, cost, model, seconds, days } = estimate
  if (!turns) return <Notice>There is nothing to send from this period.</Notice>
  return (
    <>
      <Figures
        figures={[
          ['Sessions', whole(sessions), count(turns, 'turn')],
          ['LLM tokens', compact(tokens), `for ${prettyBytes(bytes)} of text`],
          ['Cost', dollars(cost), model],
          ['Time', days > 1 ? count(days, 'day') : duration(seconds * 1000), 'estimated'],
        ]}
      />
      {days > 1 && (
        <Notice>
          It is {duration(seconds * 1000)} of work, which your daily token cap spreads over {count(days, 'day')}.
        </Notice>
      )}
    </>
  )
}
