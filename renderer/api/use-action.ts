import { useState } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { noteChange } from './client.ts'

/** Runs what the user asked for. If that is asynchronous it shows as pending, and the screen is refreshed after it. */
export function useAction(onError: (message: string) => void) {
  const [pending, setPending] = useState(false)
  function run(action: () => unknown): void {
    const result = action()
    if (!(result instanceof Promise)) return
    setPending(true)
    void result
      .catch((error: unknown) => onError(messageOf(error)))
      .finally(() => {
        setPending(false)
        noteChange()
      })
  }
  return { pending, run }
}
