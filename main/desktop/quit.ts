import { app } from 'electron'
import { onStopSignal } from '../engine/stop-signals.ts'

/** However the app is asked to quit, and however often, it ends only after `stop`. Call this once the app is ready. */
export function quitAfter(stop: () => Promise<void>): void {
  let stopping: Promise<void> | undefined
  app.on('will-quit', (event) => {
    event.preventDefault()
    stopping ??= stop().then(() => app.exit())
  })
  onStopSignal(() => app.quit())
}
