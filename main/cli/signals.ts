import { onStopSignal } from '../engine/stop-signals.ts'

/** A signal that comes again within this time is an echo, and no second request. */
const ECHO_MS = 1000

/** Aborts when the user or the system asks us to stop. A second request ends the process at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController()
  const stopListening = onStopSignal(() => {
    controller.abort()
    setTimeout(stopListening, ECHO_MS).unref()
  })
  return controller.signal
}
