import { messageOf } from '../../shared/errors.ts'
import { createStore } from '../lib/store.ts'

export interface Answer<Data> {
  /** The request that this answers. */
  key?: string
  data?: Data
  error?: string
}

const SHORTEST_REST_MS = 200
const LONGEST_REST_MS = 3000

/**
 * Keeps one answer fresh, with at most one request under way. A new key goes next; a refresh first rests for four
 * times what the last request took, so that an open window cannot keep the engine from its work.
 */
export function createLoader<Data>(request: (key: string) => Promise<Data>) {
  const answer = createStore<Answer<Data>>({})
  let wanted: string | undefined
  let busy = false
  let outdated = false
  let restUntil = 0
  let timer: ReturnType<typeof setTimeout> | undefined

  async function run(): Promise<void> {
    clearTimeout(timer)
    const key = wanted
    if (busy || key === undefined) return
    busy = true
    outdated = false
    const started = performance.now()
    const last = answer.get()
    const next: Answer<Data> = await request(key).then(
      (data) => ({ key, data }),
      (error: unknown) => ({ key, data: last.key === key ? last.data : undefined, error: messageOf(error) }),
    )
    const now = performance.now()
    restUntil = now + Math.min(Math.max(4 * (now - started), SHORTEST_REST_MS), LONGEST_REST_MS)
    busy = false
    if (last.key !== key || JSON.stringify(next) !== JSON.stringify(last)) answer.set(next)
    if (wanted !== key) void run()
    else if (outdated) refresh()
  }

  function refresh(): void {
    outdated = true
    clearTimeout(timer)
    if (!busy) timer = setTimeout(() => void run(), restUntil - performance.now())
  }

  function load(key: string | undefined): void {
    wanted = key
    outdated = true
    void run()
  }

  return { answer, load, refresh }
}
