import { createContext, use } from 'react'
import { Button } from '../../components/Button.tsx'
import { Form, type FrameProps } from '../../components/Form.tsx'

interface Progress {
  number: number
  total: number
  back: () => void
  skip?: { label: string; run: () => unknown }
}

export const StepContext = createContext<Progress | null>(null)

/** Moving the focus makes a screen reader announce the step, and starts the tab order at its top. */
const focus = (heading: HTMLElement | null) => heading?.focus()

export function Step({ title, ...form }: FrameProps) {
  const { number, total, back, skip } = use(StepContext)!
  return (
    <Form
      {...form}
      heading={
        <header className="row">
          <span className="app-icon" />
          <h1 className="grow" tabIndex={-1} ref={focus}>
            {title}
          </h1>
          <small>
            Step {number} of {total}
          </small>
          <progress aria-label="Set-up" value={number} max={total} />
        </header>
      }
      buttons={
        <>
          {number > 1 && <Button label="Back" onPress={back} />}
          <span className="grow" />
          {skip && <Button look="quiet" label={skip.label} onPress={skip.run} />}
        </>
      }
    />
  )
}
