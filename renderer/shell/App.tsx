import { useState } from 'react'
import { useQuery } from '../api/use-query.ts'
import { Boundary } from '../components/Boundary.tsx'
import { Button } from '../components/Button.tsx'
import { OpenDialog } from '../components/Dialog.tsx'
import { Loaded, Notice } from '../components/feedback.tsx'
import { lazily } from '../components/lazily.tsx'
import { Toast } from '../components/Toast.tsx'
import { route } from '../lib/route.ts'
import { useStore } from '../lib/store.ts'
import { Popover } from '../screens/popover/Popover.tsx'
import { StatusContext, useStatus } from '../status/context.ts'
import { Window } from './Window.tsx'

const FirstRun = lazily(async () => (await import('../screens/first-run/FirstRun.tsx')).FirstRun)

const crashed = (
  <Notice tone="danger" action={<Button label="Reload" onPress={() => location.reload()} />}>
    The window ran into a fault. Capturing and sending go on.
  </Notice>
)

function Main() {
  const { firstRun } = useStatus()
  // Decided once, since the status calls it over as soon as a project is connected, with steps still to go.
  const [settingUp, setSettingUp] = useState(firstRun)
  return settingUp ? <FirstRun onFinished={() => setSettingUp(false)} /> : <Window />
}

export function App() {
  const status = useQuery('status', {})
  const inPopover = useStore(route).screen === 'popover'
  return (
    <Boundary fallback={crashed}>
      {status.data && status.error && (
        <Notice tone="danger" action={<Button label="Try again" onPress={status.reload} />}>
          {status.error} What you see may be out of date.
        </Notice>
      )}
      <Loaded query={status}>
        {(data) => (
          <StatusContext value={data}>
            {inPopover ? <Popover /> : <Main />}
            <OpenDialog />
          </StatusContext>
        )}
      </Loaded>
      <Toast />
    </Boundary>
  )
}
