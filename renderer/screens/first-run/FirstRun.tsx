import './first-run.css'
import { useState } from 'react'
import type { SettingsView } from '../../../shared/api/settings.ts'
import { count } from '../../../shared/format.ts'
import { call } from '../../api/client.ts'
import { useQuery } from '../../api/use-query.ts'
import { Loaded, Notice } from '../../components/feedback.tsx'
import { Backfill } from '../../dialogs/Backfill.tsx'
import { Preview } from '../../dialogs/Preview.tsx'
import { useStatus } from '../../status/context.ts'
import { ProjectChecklist } from '../../status/pickers.tsx'
import { Destination, placeOf } from '../settings/Destination.tsx'
import { useDraft } from '../settings/draft.ts'
import { ConnectRecall, StartAtLogin } from '../settings/integration.tsx'
import { Step, StepContext } from './Step.tsx'
import { Welcome } from './Welcome.tsx'

const STEPS = ['welcome', 'destination', 'projects', 'preview', 'backfill', 'finish'] as const
type StepName = (typeof STEPS)[number]

export function FirstRun({ onFinished }: { onFinished: () => void }) {
  const finish = () => call('finishFirstRun', {}).then(onFinished)
  const settings = useQuery('settings', {})
  return (
    <main className="first-run">
      <Loaded query={settings}>{(view) => <Steps view={view} finish={finish} />}</Loaded>
    </main>
  )
}

function Steps({ view, finish }: { view: SettingsView; finish: () => Promise<void> }) {
  const draft = useDraft(view)
  const projects = useStatus().projects.filter(({ connection }) => connection !== 'excluded')
  const [trail, setTrail] = useState<StepName[]>(['welcome'])
  const [chosen, setChosen] = useState<string[]>([])
  const [connected, setConnected] = useState<string[]>([])
  const step = trail.at(-1)!
  const go = (next: StepName) => setTrail([...trail, next])
  const onward = (next: StepName) => ({ label: 'Continue', run: () => go(next) })

  async function saveDestination() {
    await draft.save()
    go(placeOf(draft) === 'none' || !projects.length ? 'finish' : 'projects')
  }

  /** Only after the preview, and taking back what was unticked since an earlier pass through these steps. */
  async function connect() {
    for (const directory of connected) if (!chosen.includes(directory)) await call('remove', { directory })
    for (const directory of chosen) await call('add', { directory })
    setConnected(chosen)
    go(chosen.length ? 'backfill' : 'finish')
  }

  const pages = {
    welcome: (
      <Step title="Welcome to OpenCode Memory" submit={onward('destination')}>
        <Welcome />
      </Step>
    ),
    destination: (
      <Step title="Where should memory go?" submit={{ label: 'Continue', run: saveDestination }}>
        <Destination draft={draft} />
      </Step>
    ),
    projects: (
      <Step
        title="Which projects should be connected?"
        submit={chosen.length ? onward('preview') : { label: 'Continue without', run: connect }}
      >
        <p className="muted">
          Only connected projects go to Graphiti. The most recent are first, and you can add more later.
        </p>
        <ProjectChecklist projects={projects} chosen={chosen} onChange={setChosen} />
      </Step>
    ),
    preview: (
      <Step title="This is what is sent" submit={{ label: `Connect ${count(chosen.length, 'project')}`, run: connect }}>
        <p className="muted">
          Prompts, answers and a line for each tool call, with secrets masked. This is from your latest session.
        </p>
        <LatestPreview
          project={projects.find(({ directory, turns }) => turns && chosen.includes(directory))?.directory}
        />
      </Step>
    ),
    backfill: <Backfill frame={Step} onStarted={() => go('finish')} />,
    finish: (
      <Step title="Let your agent remember" submit={{ label: 'Finish', run: finish }}>
        <div className="card">
          <ConnectRecall />
          <StartAtLogin />
        </div>
        <p className="muted">You can change all of this in Settings.</p>
      </Step>
    ),
  }
  const skips: Partial<Record<StepName, { label: string; run: () => unknown }>> = {
    welcome: { label: 'Skip set-up', run: finish },
    backfill: { label: 'Only new turns', run: () => go('finish') },
  }
  const progress = {
    number: STEPS.indexOf(step) + 1,
    total: STEPS.length,
    back: () => setTrail(trail.slice(0, -1)),
    skip: skips[step],
  }
  return (
    <StepContext key={step} value={progress}>
      {pages[step]}
    </StepContext>
  )
}

function LatestPreview({ project }: { project?: string }) {
  const latest = useQuery('sessions', project ? { project, subagent: false, limit: 20 } : null, { live: false })
  const nothing = <Notice>These projects have no finished turn to show yet.</Notice>
  if (!project) return nothing
  return (
    <Loaded query={latest}>
      {(sessions) => {
        const session = sessions.find(({ turns, deleted }) => turns && !deleted)
        return session ? <Preview session={session.id} atFirst={1} /> : nothing
      }}
    </Loaded>
  )
}
