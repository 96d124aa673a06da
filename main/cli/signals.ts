/** `conf`, once loaded, answers a signal by raising it again. That echo comes within this time, and is no second request. */
const ECHO_MS = 1000
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

/** Aborts when the user or the system asks us to stop. A second request ends the process at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController()
  function stop(): void {
    controller.abort()
    setTimeout(() => SIGNALS.forEach((signal) => process.off(signal, stop)), ECHO_MS).unref()
  }
  for (const signal of SIGNALS) process.on(signal, stop)
  // `conf` would also turn a file size limit from an error that we can report into the end of the process.
  if (process.platform !== 'win32') process.on('SIGXFSZ', () => {})
  return controller.signal
}
