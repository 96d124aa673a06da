import type { Bridge, Call, Output, Reply } from '../../shared/api/index.ts'
import { createStore } from '../lib/store.ts'

/** Absent in a browser, where only the engine's methods exist. */
export const bridge = (window as { bridge?: Bridge }).bridge

/** Counts the times that anything the API returns may have changed. */
export const changes = createStore(0)
export const noteChange = () => changes.set(changes.get() + 1)

const authorization = `Bearer ${new URLSearchParams(location.search).get('token')}`

async function post(name: string, input: unknown): Promise<Reply> {
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers: { authorization, 'content-type': 'application/json' },
    body: JSON.stringify(input),
  }).catch(() => null)
  if (!response) return { error: 'OpenCode Memory does not answer. Is “opencode-memory watch --ui” still running?' }
  if ([401, 403].includes(response.status)) {
    return { error: 'This address is out of date. Open the one that “opencode-memory watch --ui” printed.' }
  }
  return response.json() as Promise<Reply>
}

export const call: Call = async (name, input) => {
  const reply = await (bridge ? bridge.call(name, input) : post(name, input))
  if ('error' in reply) throw new Error(reply.error)
  return reply.value as Output<typeof name>
}

export async function followChanges(): Promise<void> {
  document.addEventListener('visibilitychange', noteChange)
  if (bridge) return void bridge.onChange(noteChange)
  // The browser's own EventSource cannot send a header.
  const { EventSource } = await import('eventsource')
  const events = new EventSource('/events', {
    fetch: (url, init) => fetch(url, { ...init, headers: { ...init.headers, authorization } }),
  })
  for (const type of ['open', 'message', 'error']) events.addEventListener(type, noteChange)
}
