import { amount, type Fields, fields, text, whole } from './json.ts'

/** What is beyond these is never loaded. A 2.x row holds a whole message, a 1.x row or file one part of it. */
export const MOST_ROW_BYTES = 32 * 2 ** 20
export const MOST_PART_BYTES = 16 * 2 ** 20

export interface ToolCall {
  name: string
  running: boolean
  input: Fields
  output: string
  error: string
  exit: unknown
  /** What the user chose for each question. */
  answers: unknown
}

interface Row {
  id: string
  created: number
  /** At or after the session's undo mark. */
  undone?: boolean
  /** Why all or some of it could not be read. */
  fault?: string
}

export interface Prompt extends Row {
  kind: 'prompt'
  /** `command` runs as a subtask; `shell` is the user's own `!` command. */
  via: 'text' | 'command' | 'shell'
  typed: string
  attachments: string[]
}

export interface Spending {
  input: number
  output: number
  reasoning: number
  cacheRead: number
  cacheWrite: number
  cost: number
}

/** One model call. A `summary` compacts the conversation: it is paid for, but is no part of a turn. */
export interface ModelMessage extends Row {
  kind: 'response' | 'summary'
  /** The message that it answers, where the format says. */
  parent: string
  completed: number
  model: string
  finish: string
  failure?: { aborted: boolean }
  content: (string | ToolCall)[]
  spending: Spending
}

/** `aside` is written by OpenCode in the user's place. `idle` ends a run in 2.x. */
export interface Marker extends Row {
  kind: 'aside' | 'compaction' | 'idle'
  outcome?: string
}

/** A message of any version of OpenCode, reduced to what turns are made of. */
export type Message = Prompt | ModelMessage | Marker

/** What OpenCode writes as the user's message before a `!` command. */
export const SHELL_NOTICE = 'The following tool was executed by the user'

export function spendingOf(message: Fields): Spending {
  const tokens = fields(message.tokens)
  const cache = fields(tokens.cache)
  const input = whole(tokens.input)
  const output = whole(tokens.output)
  const reasoning = whole(tokens.reasoning)
  const cacheRead = whole(cache.read)
  const cacheWrite = whole(cache.write)
  // Early versions count reasoning inside the output, which shows in a total that leaves it out.
  const included = tokens.total === input + output + cacheRead + cacheWrite && reasoning <= output
  const cost = amount(message.cost)
  return { input, output: included ? output - reasoning : output, reasoning, cacheRead, cacheWrite, cost }
}

export function modelName(provider: unknown, model: unknown): string {
  return text(model) && `${text(provider)}/${text(model)}`.toWellFormed()
}

export function unreadable(id: string, created: number, cause: string): Marker {
  return { kind: 'aside', id, created, fault: `message ${id} ${cause}` }
}

/** Without a prompt in its place, its answer would be taken for part of the turn before. */
export function lostPrompt(id: string, created: number, cause: string): Prompt {
  const typed = `[This prompt was left out: it ${cause}.]`
  return { ...unreadable(id, created, cause), kind: 'prompt', via: 'text', typed, attachments: [] }
}

export const tooLarge = (limit: number) => `is larger than ${limit / 2 ** 20} MB`
export const NOT_JSON = 'is not valid JSON, or is nested too deeply'

/** Where OpenCode's undo starts. With a part, the message itself stays. */
export interface UndoMark {
  message: string
  inside: boolean
}

export function undoMark(revert: unknown): UndoMark | null {
  const { messageID, partID } = fields(revert)
  return text(messageID) ? { message: text(messageID), inside: !!partID } : null
}

/** Flags the messages that a pending undo hides. They must be in the session's order. */
export function markUndone(messages: Message[], mark: UndoMark | null): Message[] {
  const at = mark ? messages.findIndex((message) => message.id === mark.message) : -1
  if (at < 0) return messages
  return messages.map((message, index) => (index >= at + Number(mark?.inside) ? { ...message, undone: true } : message))
}
