import { openSource, readingOf, UNREAD } from '../../memory/sessions-read.ts'
import { markUndone, type Message } from '../../opencode/message.ts'
import type { SessionHeader } from '../../opencode/session.ts'
import { findStores } from '../../opencode/stores.ts'
import { splitTurns } from '../../opencode/turns.ts'
import { loadRedactor } from '../../redact/index.ts'
import type { Context } from '../context.ts'
import { Batch } from './batch.ts'
import { prepare } from './prepare.ts'

export { markDeleted } from './purge.ts'

/**
 * Whether to fetch a server's session: no local store has it, it is neither excluded nor forgotten, and it has an
 * open turn or has changed since it was ingested with this `stamp`. A stamp is stored, so it must hold no text.
 */
export function needsFetching(context: Context, address: string, header: SessionHeader, stamp: string): boolean {
  const { memory } = context
  if (isInLocalStore(context, header.id)) return false
  const source = openSource(memory, address, 'server')
  const reading = readingOf(memory, source, header.id) ?? UNREAD
  if (reading.stamp === stamp) return reading.due !== null
  const batch = new Batch(context, source)
  const { project, withheld } = batch.admit(header)
  if (withheld) batch.withhold(header.id, project, withheld, { ...reading, stamp })
  batch.commit()
  return !withheld
}

function isInLocalStore(context: Context, opencodeId: string): boolean {
  return findStores(context.config()).some(({ path }) =>
    context.memory.value(
      'SELECT 1 FROM reading WHERE source_id = (SELECT id FROM source WHERE address = ?) AND opencode_id = ?',
      path,
      opencodeId,
    ),
  )
}

/**
 * Brings the memory in line with the whole of one session, from `normaliseV1` or `normaliseV2`. It can be repeated.
 * Resolves to the time at which silence closes its open turn, or null if none is open.
 */
export async function ingestSession(
  context: Context,
  address: string,
  header: SessionHeader,
  messages: Message[],
  stamp = '',
): Promise<{ due: number | null; fault: string | null }> {
  const { memory } = context
  const redact = await loadRedactor()
  const flagged = markUndone(messages, header.undo)
  const conversation = splitTurns(flagged, header.updated, Date.now())
  const { due } = conversation
  const fault = messages.find((message) => message.fault)?.fault ?? null
  let batch: Batch
  do {
    const source = openSource(memory, address, 'server')
    const reading = { ...(readingOf(memory, source, header.id) ?? UNREAD), stamp, due, fault }
    batch = new Batch(context, source)
    const { project, withheld, terms } = batch.admit(header)
    if (withheld) batch.withhold(header.id, project, withheld, reading)
    else batch.add(header, project, prepare({ ...conversation, header, messages, from: 0 }, terms, redact), reading)
  } while (batch.commit().length)
  return { due, fault }
}
