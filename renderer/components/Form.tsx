import { type ReactNode, type SyntheticEvent, useState } from 'react'
import { useAction } from '../api/use-action.ts'
import { Button, type ButtonProps } from './Button.tsx'
import { Notice } from './feedback.tsx'

/** What a dialog and a step of the first run have in common, so that one task can be shown as either. */
export interface FrameProps {
  title: string
  children: ReactNode
  submit?: Pick<ButtonProps, 'label' | 'look' | 'disabled'> & { run: () => unknown }
}

interface FormProps extends Omit<FrameProps, 'title'> {
  heading: ReactNode
  /** Shown before the submit button. */
  buttons: ReactNode
}

/** A submit handler that stays on the page. */
export const submitting = (run: () => void) => (event: SyntheticEvent) => {
  event.preventDefault()
  run()
}

/** A heading, a body that scrolls, and buttons that stay in view with the reason why submitting failed. */
export function Form({ heading, children, submit, buttons }: FormProps) {
  const [error, setError] = useState('')
  const action = useAction(setError)
  return (
    <form
      className="form"
      onChange={() => setError('')}
      onSubmit={submitting(() => {
        setError('')
        if (submit && !submit.disabled && !action.pending) action.run(submit.run)
      })}
    >
      {heading}
      <div className="form-body stack">{children}</div>
      {error && <Notice tone="danger">{error}</Notice>}
      {/* The second half of a double click would land on the next step, and agree to it unread. */}
      <div className="row" onClickCapture={(event) => event.detail > 1 && event.preventDefault()}>
        {buttons}
        {submit && <Button look="primary" {...submit} submit pending={action.pending} />}
      </div>
    </form>
  )
}
