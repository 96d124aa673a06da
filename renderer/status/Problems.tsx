import { count } from '../../shared/format.ts'
import { call } from '../api/client.ts'
import { Button } from '../components/Button.tsx'
import { Notice } from '../components/feedback.tsx'
import { toast } from '../components/Toast.tsx'
import { useStatus } from './context.ts'

const TONES = { attention: 'danger', offline: 'warning', notice: 'plain' } as const

async function retry() {
  const { episodes } = await call('retry', {})
  toast(episodes ? `Queued ${count(episodes, 'episode')} again.` : 'Trying again.')
}

export function Problems({ open }: { open: (route: string) => unknown }) {
  const { problems } = useStatus()
  const buttons = {
    retry: <Button label="Retry now" onPress={retry} />,
    settings: <Button label="Open settings" onPress={() => open('settings')} />,
    repair: <Button label="Repair…" onPress={() => open('overview?repair')} />,
  }
  return problems.map(({ code, severity, message, remedy, action }) => (
    <Notice key={code} tone={TONES[severity]} action={action && buttons[action]}>
      <strong>{message}</strong>
      <p>{remedy}</p>
    </Notice>
  ))
}
