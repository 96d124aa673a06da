import { X } from 'lucide-react'
import { useEffect } from 'react'
import { createStore, useStore } from '../lib/store.ts'

const current = createStore<{ text: string; failed?: boolean } | null>(null)

export const toast = (text: string) => current.set({ text })
/** A failure stays until it is dismissed or replaced. */
export const toastFailure = (text: string) => current.set({ text, failed: true })

/** Takes away news that is over, such as before a dialog that it would cover. */
export const clearToast = () => current.get()?.failed || current.set(null)

export function Toast() {
  const message = useStore(current)
  useEffect(() => {
    if (!message || message.failed) return undefined
    const timer = setTimeout(() => current.set(null), 5000)
    return () => clearTimeout(timer)
  }, [message])
  return (
    // The attribute keeps it audible and clickable above an open dialog.
    <div className="toasts" aria-live="polite" data-react-aria-top-layer>
      {message && (
        <div className="toast row" data-failed={message.failed}>
          <span>{message.text}</span>
          <button type="button" aria-label="Dismiss" onClick={() => current.set(null)}>
            <X />
          </button>
        </div>
      )}
    </div>
  )
}
