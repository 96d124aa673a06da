import type { Scope } from '../../shared/api/usage.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { Context } from '../engine/context.ts'
import type { FoundSession } from '../memory/find-session.ts'
import { projectById } from '../memory/projects.ts'
import { resultCode } from '../memory/sqlite.ts'
import type { Message } from '../opencode/message.ts'
import { openStore } from '../opencode/open-store.ts'
import { isRecall } from '../opencode/steps.ts'
import { type Store, UnknownFormat, UnreadableSession } from '../opencode/store.ts'
import { splitTurns } from '../opencode/turns.ts'
import { sourcesOf, storesOf } from './scope.ts'
import { type Needles, openParts, type PartReader, type StoredPart } from './stored-parts.ts'

export interface Entry {
  message: Message
  /** The key of its turn, if it is a prompt or a model call. */
  turn: string | undefined
  /** Reads them, so call it only for messages that are wanted. */
  parts: () => StoredPart[]
}

/** With `needles`, only messages whose raw rows hold those words. */
export type ReadConversation = (session: Pick<FoundSession, 'opencodeId' | 'projectId'>, needles?: Needles) => Entry[]

/** Opens stores as they are needed, for the length of `work`. Undone and forgotten messages are left out. */
export function withConversations<Result>(
  context: Context,
  scope: Pick<Scope, 'db' | 'channel'>,
  work: (read: ReadConversation) => Result,
): Result {
  const files = storesOf(context, scope)
  const opened = new Map<string, { parts: PartReader; store: Store }>()
  let reading = ''

  const read: ReadConversation = ({ opencodeId, projectId }, needles) => {
    const sources = sourcesOf(context, opencodeId)
    const entries = new Map<string, Entry>()
    for (const file of files.filter(({ path }) => sources.includes(path))) {
      reading = file.path
      if (!opened.has(file.path)) {
        opened.set(file.path, { parts: openParts(file), store: openStore(file) })
        // A legacy tree learns where each session is by listing them.
        if (file.kind === 'legacy') opened.get(file.path)!.store.stamps()
      }
      const { parts, store } = opened.get(file.path)!
      const wanted = needles && parts.mayHold(opencodeId, needles)
      if (wanted?.size === 0) continue
      const messages = store.read(opencodeId, 0, false, (excerpt) => excerpt.messages) ?? []
      const { forgottenAt } = context.connection(projectById(context.memory, projectId)!)
      for (const entry of shown(messages, forgottenAt)) {
        const { id } = entry.message
        if (entries.has(id) || wanted?.has(id) === false) continue
        entries.set(id, { ...entry, parts: () => parts.partsOf(id).map(withoutRecall) })
      }
    }
    return [...entries.values()].sort((one, other) => one.message.created - other.message.created)
  }

  try {
    return work(read)
  } catch (error) {
    const ofStore = error instanceof UnknownFormat || error instanceof UnreadableSession || resultCode(error)
    throw ofStore && reading ? new UserError(`Cannot read the store ${reading}: ${messageOf(error)}.`) : error
  } finally {
    for (const { parts, store } of opened.values()) {
      parts.close()
      store.close()
    }
  }
}

function shown(messages: Message[], forgottenAt: number): Omit<Entry, 'parts'>[] {
  const { turns } = splitTurns(messages, 0, Date.now())
  const turnOf = new Map(turns.flatMap((turn) => [turn.prompt, ...turn.calls].map(({ id }) => [id, turn])))
  const firstKept = forgottenAt && (turns.find((turn) => turn.prompt.created > forgottenAt)?.prompt.created ?? Infinity)
  return (
    messages
      .filter((message) => !message.undone && message.kind !== 'idle')
      .filter((message) => (turnOf.get(message.id)?.prompt ?? message).created >= firstKept)
      // A summary retells what came before it.
      .filter((message) => message.kind !== 'summary' || messages[0]!.created >= firstKept)
      .map((message) => ({ message, turn: turnOf.get(message.id)?.key }))
  )
}

/** What recall answered quotes other sessions, which may have been forgotten since. */
function withoutRecall(part: StoredPart): StoredPart {
  return part.call && isRecall(part.call) ? { ...part, text: '[Recalled history is left out.]' } : part
}
