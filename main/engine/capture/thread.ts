import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { messageOf } from '../../../shared/errors.ts'
import type { StoreFile } from '../../opencode/stores.ts'
import { builtPath } from '../built.ts'
import type { Job, JobResult } from './read-session.ts'

const ENTRY = import.meta.filename.endsWith('.ts')
  ? join(import.meta.dirname, 'read-thread.ts')
  : builtPath('main', 'read-thread.js')

export interface ReadThread {
  /** Undefined if the store or the thread fails. The caller then reads for itself, and so meets the error at first hand. */
  read(jobs: Job[]): Promise<JobResult[] | undefined>
  close(): Promise<void>
}

export function startReadThread(file: StoreFile): ReadThread {
  const worker = new Worker(ENTRY, { workerData: file, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 12 } })
  const waiting: ((results?: JobResult[]) => void)[] = []
  let alive = true
  worker.on('message', (results?: JobResult[]) => waiting.shift()?.(results))
  worker.on('error', (error) => {
    alive = false
    console.error(`The reading thread failed, so this sync is slower: ${messageOf(error)}.`)
  })
  const ended = new Promise((done) => worker.on('exit', done)).then(() => {
    alive = false
    for (const answer of waiting.splice(0)) answer()
  })
  return {
    read(jobs) {
      if (!alive) return Promise.resolve(undefined)
      worker.postMessage(jobs)
      return new Promise((answer) => waiting.push(answer))
    },
    close() {
      worker.postMessage(null)
      return ended
    },
  }
}
