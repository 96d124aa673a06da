const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

/**
 * Listens for requests to stop, until the returned function is called. `conf`, and so electron-store, answers a signal
 * by raising it again once it is loaded, so one request may be heard twice, and would end a process that listens once.
 */
export function onStopSignal(listener: () => void): () => void {
  for (const signal of SIGNALS) process.on(signal, listener)
  // It would also turn a file size limit from an error that we can report into the end of the process.
  if (process.platform !== 'win32') process.on('SIGXFSZ', () => {})
  return () => SIGNALS.forEach((signal) => process.off(signal, listener))
}
