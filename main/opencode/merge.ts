import type { Message } from './message.ts'

/**
 * One conversation from the two copies of a session that 2.x has migrated, either of which may have gone on since.
 * The 1.x copy of a message is the fuller one. What was undone on one side is undone.
 */
export function mergeCopies(v1: Message[], v2: Message[], migrated: number): Message[] {
  if (!v1.length) return v2
  if (!v2.length) return v1
  const originals = new Set(v1.map((message) => message.id))
  const copies = new Map(v2.map((message) => [message.id, message]))
  const cutByV2 = undoneInV2(v1, v2, originals, migrated)
  const kept = v1.map((message) => {
    const copy = copies.get(message.id)
    const dropped = message.created >= cutByV2 && message.created < migrated
    return copy?.undone || dropped ? { ...message, undone: true } : message
  })
  // What was copied and is gone from an original that has gone on was undone there.
  const copiedUntil = v1.at(-1)!.created >= migrated ? migrated : 0
  const added = v2
    .filter((message) => !originals.has(message.id))
    .map((message) => (message.created < copiedUntil ? { ...message, undone: true } : message))
  return [...kept, ...added].sort((a, b) => a.created - b.created)
}

/** The time from which 2.x has deleted its copies. It does so only when a new prompt follows an undo. */
function undoneInV2(v1: Message[], v2: Message[], originals: Set<string>, migrated: number): number {
  const prompts = v2.filter((message) => message.kind === 'prompt')
  if (!prompts.some((prompt) => prompt.created >= migrated && !originals.has(prompt.id))) return Infinity
  const lastCopied = prompts.findLast((prompt) => originals.has(prompt.id))?.created ?? 0
  // The migration itself leaves out commands.
  const gone = v1.find((message) => message.kind === 'prompt' && message.via === 'text' && message.created > lastCopied)
  return gone?.created ?? Infinity
}
