import { onTestFinished } from 'vitest'
import { connectWriter, withReader } from '../../main/graphiti/clients/remote.ts'
import { options } from '../../shared/settings.ts'

/** A client for this address, with the other settings at their defaults. It is closed with the test. */
export async function connect(graphitiUrl, settings = {}) {
  const config = options.parse({ graphitiUrl, ...settings })
  const client = await withReader(await connectWriter(config), config)
  onTestFinished(() => client.close())
  return client
}

export function episode(name, fields = {}) {
  return {
    group: 'shop_1',
    name,
    description: '',
    body: 'user: Our private plans.',
    time: Date.UTC(2026, 0),
    ...fields,
  }
}

/** The error with which a call fails. */
export function failureOf(call: Promise<unknown>) {
  return call.then(
    () => Promise.reject(new Error('It did not fail')),
    (error) => error,
  )
}
