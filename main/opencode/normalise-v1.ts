import { type Fields, fields, list, text, whole } from './json.ts'
import { type Message, modelName, SHELL_NOTICE, spendingOf, type ToolCall, unreadable } from './message.ts'

/** From `[{info, parts}]` in any order, as 1.x serves it and as its stores hold it. */
export function normaliseV1(entries: unknown[]): Message[] {
  return inTimeOrder(entries.map((entry) => messageV1(fields(fields(entry).info), list(fields(entry).parts))))
}

/** Ids alone will not do: the time inside them wraps around. */
export function inTimeOrder(messages: Message[]): Message[] {
  return messages.sort((a, b) => a.created - b.created || (a.id < b.id ? -1 : 1))
}

export function messageV1(info: Fields, parts: unknown[]): Message {
  const id = text(info.id)
  const time = fields(info.time)
  const created = whole(time.created)
  if (info.role === 'user' && created) return userMessage(id, created, parts.map(fields))
  if (info.role !== 'assistant' || !created) return unreadable(id, created, 'has no role or no time')
  return {
    kind: info.summary === true ? 'summary' : 'response',
    id,
    created,
    parent: text(info.parentID),
    completed: whole(time.completed),
    model: modelName(info.providerID, info.modelID),
    finish: text(info.finish),
    failure: info.error ? { aborted: fields(info.error).name === 'MessageAbortedError' } : undefined,
    content: parts.map((part) => contentOf(fields(part))).filter((item) => item !== ''),
    spending: spendingOf(info),
  }
}

function typedText(part: Fields): string {
  return part.type === 'text' && !part.synthetic && !part.ignored ? text(part.text) : ''
}

function userMessage(id: string, created: number, parts: Fields[]): Message {
  const typed = parts.map(typedText).filter(Boolean).join('\n\n')
  // A file with a source is an @mention, which the text already names.
  const attachments = parts.filter((part) => part.type === 'file' && !part.source).map((part) => text(part.filename))
  const prompt = { kind: 'prompt', id, created, typed, attachments } as const
  if (typed || attachments.length) return { ...prompt, via: 'text' }
  const subtask = parts.find((part) => part.type === 'subtask')
  if (subtask) return { ...prompt, via: 'command', typed: text(subtask.prompt) }
  if (parts.some((part) => part.text === SHELL_NOTICE)) return { ...prompt, via: 'shell' }
  return { kind: parts.some((part) => part.type === 'compaction') ? 'compaction' : 'aside', id, created }
}

export function contentOf(part: Fields): string | ToolCall {
  if (part.type !== 'tool') return typedText(part)
  const state = fields(part.state)
  const metadata = fields(state.metadata)
  return {
    name: text(part.tool),
    running: state.status === 'pending' || state.status === 'running',
    input: fields(state.input),
    output: text(state.output),
    error: text(state.error),
    exit: metadata.exit,
    answers: metadata.answers,
  }
}
