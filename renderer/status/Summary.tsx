import { Check, CloudOff, Pause, Play, RefreshCw, TriangleAlert } from 'lucide-react'
import { count } from '../../shared/format.ts'
import { PAUSES } from '../../shared/pauses.ts'
import { call } from '../api/client.ts'
import { Button } from '../components/Button.tsx'
import { Menu } from '../components/Menu.tsx'
import { isBlocked, useStatus } from './context.ts'
import { Reading } from './Reading.tsx'

export const STATES = {
  attention: { icon: TriangleAlert, tone: 'danger', label: 'Needs attention' },
  paused: { icon: Pause, tone: 'warning', label: 'Paused' },
  offline: { icon: CloudOff, tone: 'plain', label: 'Offline' },
  working: { icon: RefreshCw, tone: 'info', label: 'Working' },
  idle: { icon: Check, tone: 'good', label: 'Up to date' },
} as const

/** How things stand, in one sentence, and the way to pause. */
export function Summary() {
  const status = useStatus()
  const { state, sentence, problems } = status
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
        {!isBlocked(status) && <Extent />}
      </div>
      {!isBlocked(status) && <PauseButton />}
    </div>
  )
}

function Extent() {
  const { indexing, totals } = useStatus()
  if (indexing) return <Reading />
  const { turns, sessions } = totals
  return (
    <small>{sessions ? `${count(turns, 'turn')} from ${count(sessions, 'session')}` : 'No OpenCode session yet'}</small>
  )
}

function PauseButton() {
  if (useStatus().paused) return <Button label="Resume" icon={Play} look="primary" onPress={() => call('resume', {})} />
  const items = PAUSES.map(({ label, until }) => ({ label, run: () => call('pause', { until: until() }) }))
  return <Menu label="Pause" icon={Pause} items={items} />
}
