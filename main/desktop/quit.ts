import { app } from 'electron'

/** However the app is asked to quit, and however often, it ends only after `stop`. Call this once the app is ready. */
export function quitAfter(stop: () => Promise<void>): void {
  let stopping: Promise<void> | undefined
  app.on('will-quit', (event) => {
    event.preventDefault()
    stopping ??= stop().then(() => app.exit())
  })

  // electron-store, once loaded, takes these signals from Electron and raises them again, which would end us at once.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => app.quit())
  // It would also turn a file size limit from an error that we can report into the end of the process.
  if (process.platform !== 'win32') process.on('SIGXFSZ', () => {})
}
