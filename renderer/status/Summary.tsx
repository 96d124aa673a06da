import { Check, CloudOff, Pause, Play, RefreshCw, TriangleAlert } from 'lucide-react'
import { count } from '../../shared/format.ts'
import { PAUSES } from '../../shared/pauses.ts'
import { call } from '../api/client.ts'
import { Button } from '../components/Button.tsx'
import { Menu } from '../components/Menu.tsx'
import { useStatus } from './context.ts'

export const STATES = {
  attention: { icon: TriangleAlert, tone: 'danger', label: 'Attention' },
  paused: { icon: Pause, tone: 'warning', label: 'Paused' },
  offline: { icon: CloudOff, tone: 'plain', label: 'Offline' },
  working: { icon: RefreshCw, tone: 'info', label: 'Working' },
  idle: { icon: Check, tone: 'good', label: 'Up to date' },
} as const

/** How things stand, in one sentence, and the way to pause. */
export function Summary() {
  const { state, sentence, totals, indexing, paused } = useStatus()
  const { icon: Icon, tone } = STATES[state]
  return (
    <div className="summary row">
      <span className="state-icon" data-tone={tone}>
        <Icon />
      </span>
      <div className="grow">
        <output>{sentence}</output>
        {indexing ? (
          <progress aria-label="Reading history" value={indexing.done} max={indexing.total} />
        ) : (
          <small>
            {count(totals.turns, 'turn')} from {count(totals.sessions, 'session')} remembered
          </small>
        )}
      </div>
      {paused ? (
        <Button label="Resume" icon={Play} look="primary" onPress={() => call('resume', {})} />
      ) : (
        <Menu
          label="Pause"
          icon={Pause}
          items={PAUSES.map(({ label, until }) => ({ label, run: () => call('pause', { until: until() }) }))}
        />
      )}
    </div>
  )
}
