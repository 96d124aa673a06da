// The entry of the thread that reads and redacts during a large sweep, while the engine's own thread writes.
import { parentPort, workerData } from 'node:worker_threads'
import { openStore } from '../../opencode/open-store.ts'
import type { StoreFile } from '../../opencode/stores.ts'
import { loadRedactor } from '../../redact/index.ts'
import { type Job, readSession } from './read-session.ts'

async function serve(file: StoreFile): Promise<void> {
  const store = openStore(file)
  const redact = await loadRedactor()
  parentPort?.on('message', (jobs: Job[] | null) => {
    if (jobs) return parentPort?.postMessage(jobs.map((job) => readSession(store, job, redact)))
    store.close()
    parentPort?.close()
  })
}

void serve(workerData as StoreFile)
