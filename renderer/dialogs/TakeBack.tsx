import type { TakeBack } from '../../shared/api/delivery.ts'
import { count } from '../../shared/format.ts'
import { call } from '../api/client.ts'
import { useQuery } from '../api/use-query.ts'
import { closeDialog, Dialog } from '../components/Dialog.tsx'
import { Loaded, Notice } from '../components/feedback.tsx'
import { toast } from '../components/Toast.tsx'

const extent = ({ sessions, turns }: TakeBack) =>
  count(turns, 'turn') + (sessions > 1 ? ` of ${count(sessions, 'session')}` : '')

export function Reingest({ session, title }: { session: string; title?: string }) {
  const plan = useQuery('reingest', { session, dryRun: true }, { live: false })
  async function run() {
    toast(`Queued ${extent(await call('reingest', { session }))} again.`)
    closeDialog()
  }
  return (
    <Dialog title="Reingest this session?" submit={{ label: 'Reingest', run, disabled: !plan.data?.turns }}>
      <Loaded query={plan}>
        {(data) => (
          <>
            <p>
              This sends {extent(data)} of <strong>{title || session}</strong> to Graphiti again.
            </p>
            <Notice>{data.consequence}</Notice>
          </>
        )}
      </Loaded>
    </Dialog>
  )
}

interface ForgetProps {
  what: { session: string } | { directory: string }
  name: string
  onForgotten?: () => void
}

export function Forget({ what, name, onForgotten }: ForgetProps) {
  const plan = useQuery('forget', { ...what, dryRun: true }, { live: false })
  async function run() {
    toast(`Forgot ${extent(await call('forget', what))}.`)
    closeDialog()
    onForgotten?.()
  }
  return (
    <Dialog
      title={`Forget this ${'session' in what ? 'session' : 'project’s history'}?`}
      submit={{ label: 'Forget', look: 'danger', run, disabled: !plan.data }}
    >
      <Loaded query={plan}>
        {(data) => (
          <>
            <p>
              This takes {extent(data)} of <strong>{name}</strong> out of search and recall for good.
            </p>
            <Notice tone="warning">{data.consequence}</Notice>
          </>
        )}
      </Loaded>
    </Dialog>
  )
}
