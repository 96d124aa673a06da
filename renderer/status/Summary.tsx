import { Check, CloudOff, Pause, Play, RefreshCw, TriangleAlert } from 'lucide-react'
import { count } from '../../shared/format.ts'
import { PAUSES } from '../../shared/pauses.ts'
import { call } from '../api/client.ts'
import { Button } from '../components/Button.tsx'
import { Menu } from '../components/Menu.tsx'
import { useStatus } from './context.ts'

export const STATES = {
  attention: { icon: TriangleAlert, tone: 'danger', label: 'Needs attention' },
  paused: { icon: Pause, tone: 'warning', label: 'Paused' },
  offline: { icon: CloudOff, tone: 'plain', label: 'Offline' },
  working: { icon: RefreshCw, tone: 'info', label: 'Working' },
  idle: { icon: Check, tone: 'good', label: 'Up to date' },
} as const

/** How things stand, in one sentence, and the way to pause. */
export function Summary() {
  const { state, sentence, totals, indexing, paused, problems } = useStatus()
  const { icon: Icon, tone, label } = STATES[state]
  // A problem is spelled out just below, beside its remedy.
  const problem = problems.find(({ message }) => sentence.startsWith(message))
  const headline = problem ? `${label}.${sentence.slice(problem.message.length)}` : sentence
  return (
    <div className="summary row">
      <span className="state-icon" data-tone={tone}>
        <Icon />
      </span>
      <div className="grow">
        <output>{headline}</output>
        {indexing ? (
          <progress aria-label="Reading history" value={indexing.done} max={indexing.total} />
        ) : (
          <small>
            {totals.sessions
              ? `${count(totals.turns, 'turn')} from ${count(totals.sessions, 'session')}`
              : 'No OpenCode session yet'}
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
