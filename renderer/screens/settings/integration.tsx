import { bridge, call } from '../../api/client.ts'
import { useAction } from '../../api/use-action.ts'
import { useQuery } from '../../api/use-query.ts'
import { Button } from '../../components/Button.tsx'
import { closeDialog, Dialog, openDialog } from '../../components/Dialog.tsx'
import { Badge, Loaded } from '../../components/feedback.tsx'
import { Switch } from '../../components/inputs.tsx'
import { Path, Verbatim } from '../../components/layout.tsx'
import { toast, toastFailure } from '../../components/Toast.tsx'

export function StartAtLogin() {
  const enabled = useQuery('loginItem', bridge ? {} : null)
  const action = useAction(toastFailure)
  if (!bridge) return null
  return (
    <Switch
      label="Start at login"
      hint="It starts in the tray, with no window."
      value={enabled.data ?? false}
      onChange={(on) => action.run(() => call('loginItem', { enabled: on }))}
    />
  )
}

export function ConnectRecall() {
  const change = useQuery('connect', { dryRun: true })
  return (
    <Loaded query={change}>
      {({ diff }) => (
        <div className="row">
          <div className="grow">
            Recall for the agent {!diff && <Badge>connected</Badge>}
            <small>Gives OpenCode read-only tools to search what earlier sessions said.</small>
          </div>
          <Button
            label={diff ? 'Connect to OpenCode…' : 'Disconnect…'}
            onPress={() => openDialog(<ConfigChange remove={!diff} />)}
          />
        </div>
      )}
    </Loaded>
  )
}

function ConfigChange({ remove }: { remove: boolean }) {
  const change = useQuery('connect', { remove, dryRun: true }, { live: false })
  async function run() {
    await call('connect', { remove })
    toast('Saved. It takes effect when OpenCode next starts.')
    closeDialog()
  }
  return (
    <Dialog
      title={remove ? 'Disconnect recall' : 'Connect recall to OpenCode'}
      submit={{ label: 'Apply change', run, disabled: !change.data?.diff }}
    >
      <Loaded query={change}>
        {({ file, diff }) => (
          <>
            <Path>{file}</Path>
            <Verbatim>
              {diff
                .slice(diff.indexOf('@@'))
                .split('\n')
                .map((line, index) => (
                  <span key={index} className="diff-line" data-tone={{ '+': 'good', '-': 'danger' }[line.charAt(0)]}>
                    {line}
                  </span>
                ))}
            </Verbatim>
          </>
        )}
      </Loaded>
    </Dialog>
  )
}
