// The entry of the thread that reads and redacts during a large sweep, while the engine's own thread writes.
import { parentPort, workerData } from 'node:worker_threads'
import type { StoreFile } from '../../opencode/stores.ts'
import { loadRedactor } from '../../redact/index.ts'
import { type Job, readSession } from './read-session.ts'
import { StoreLink, unlessStoreFails } from './store-link.ts'

async function serve(file: StoreFile): Promise<void> {
  const link = new StoreLink(file)
  const redact = await loadRedactor()
  const read = (jobs: Job[]) => link.ask((store) => jobs.map((job) => readSession(store, job, redact)))
  parentPort?.on('message', (jobs: Job[] | null) => {
    if (jobs) return parentPort?.postMessage(unlessStoreFails(() => read(jobs)))
    link.close()
    parentPort?.close()
  })
}

void serve(workerData as StoreFile)
