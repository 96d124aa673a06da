import { useState } from 'react'
import type { SettingsView } from '../../../shared/api/settings.ts'
import { call } from '../../api/client.ts'
import { useAction } from '../../api/use-action.ts'
import { useQuery } from '../../api/use-query.ts'
import { Button } from '../../components/Button.tsx'
import { openDialog } from '../../components/Dialog.tsx'
import { Loaded, Notice } from '../../components/feedback.tsx'
import { submitting } from '../../components/Form.tsx'
import { Card, Page } from '../../components/layout.tsx'
import { toast } from '../../components/Toast.tsx'
import { Backfill } from '../../dialogs/Backfill.tsx'
import { Repair } from '../../dialogs/Repair.tsx'
import { Destination } from './Destination.tsx'
import { useDraft } from './draft.ts'
import { ConnectRecall, StartAtLogin } from './integration.tsx'
import { LinkTester, Option, Options, Tester } from './Option.tsx'
import { Servers } from './Servers.tsx'

export function Settings() {
  const settings = useQuery('settings', {})
  return (
    <Page title="Settings">
      <Loaded query={settings}>{(view) => <Sections view={view} />}</Loaded>
    </Page>
  )
}

function Sections({ view }: { view: SettingsView }) {
  const draft = useDraft(view)
  const [error, setError] = useState('')
  const action = useAction(setError)
  async function save() {
    const { offerBackfill } = await draft.save()
    if (offerBackfill) openDialog(<Backfill reason="Saved. From now on, new turns go to the new destination." />)
    else toast('Saved.')
  }
  const buttons = (
    <>
      <Button label="Discard" onPress={draft.discard} />
      <Button label="Save" look="primary" submit pending={action.pending} />
    </>
  )
  return (
    <form className="stack loose" onChange={() => setError('')} onSubmit={submitting(() => action.run(save))}>
      <Card title="Where memory goes">
        <Destination draft={draft} />
      </Card>
      <Card title="What is sent">
        <Options draft={draft} names={['dailyTokens', 'holdSeconds', 'groupId']} />
        <Option draft={draft} name="includeToolOutput" />
      </Card>
      <Card title="Recall">
        <ConnectRecall />
        <Option draft={draft} name="recallOtherProjects" />
      </Card>
      <Card title="OpenCode" tools={<Button label="Repair moved folders…" onPress={() => openDialog(<Repair />)} />}>
        <Options draft={draft} names={['opencodeHome', 'opencodeDb']} />
        <Options draft={draft} names={['opencodeUrl', 'opencodeUsername', 'opencodePassword']} />
        <Servers draft={draft} />
        <LinkTester label="Test OpenCode" draft={draft} link="opencode" />
      </Card>
      <Card title="This app">
        <StartAtLogin />
        <Options draft={draft} names={['logDays']} />
        <div>
          <small>Settings: {view.settingsFile}</small>
          <small>Memory: {view.memoryFile}</small>
        </div>
      </Card>
      <Card title="Doctor">
        <p className="muted">Checks every link from OpenCode to the graph, with the saved settings.</p>
        <Tester label="Run checks" run={() => call('doctor', {})} />
      </Card>
      {draft.changed && (
        <div className="save-bar">
          <Notice tone={error ? 'danger' : 'info'} action={buttons}>
            {error || 'You have unsaved changes.'}
          </Notice>
        </div>
      )}
    </form>
  )
}
