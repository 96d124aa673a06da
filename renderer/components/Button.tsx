import { LoaderCircle, type LucideIcon } from 'lucide-react'
import { Button as AriaButton } from 'react-aria-components'
import { useAction } from '../api/use-action.ts'
import { toastFailure } from './Toast.tsx'

export interface ButtonProps {
  label: string
  icon?: LucideIcon
  /** `icon` shows the label only as a tooltip. */
  look?: 'primary' | 'danger' | 'quiet' | 'icon'
  /** May be asynchronous; a failure is then shown as a toast. */
  onPress?: () => unknown
  submit?: boolean
  pending?: boolean
  disabled?: boolean
}

export function Button({ label, icon, look, onPress, submit, pending, disabled }: ButtonProps) {
  const action = useAction(toastFailure)
  const busy = pending || action.pending
  const Icon = busy ? LoaderCircle : icon
  return (
    <AriaButton
      className={`button ${look ?? ''}`}
      type={submit ? 'submit' : 'button'}
      aria-label={look === 'icon' ? label : undefined}
      isDisabled={disabled}
      aria-disabled={busy || undefined}
      onPress={() => onPress && !busy && action.run(onPress)}
    >
      {Icon && <Icon className={busy ? 'spinning' : undefined} />}
      {look === 'icon' ? <span className="tooltip" title={label} /> : label}
    </AriaButton>
  )
}
