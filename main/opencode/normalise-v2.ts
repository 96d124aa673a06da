import { type Fields, fields, list, text, whole } from './json.ts'
import {
  type Message,
  type ModelMessage,
  modelName,
  SHELL_NOTICE,
  spendingOf,
  type ToolCall,
  unreadable,
} from './message.ts'

const NAMES_IN_V1 = new Map([
  ['shell', 'bash'],
  ['subagent', 'task'],
])
/** The migration adds these to a prompt. They must not change its key. */
const MIGRATION_NOTE = /(^|\n\n)\[Attachment unavailable after migration: [^\n]*\](?=\n|$)/g

/** From `[{id, type, time, …}]`, oldest first, as `/api/session/{id}/message` serves it and `session_message` holds it. */
export function normaliseV2(rows: unknown[]): Message[] {
  return rows.flatMap((row) => messagesV2(fields(row)))
}

export function messagesV2(row: Fields): Message[] {
  const id = text(row.id)
  const created = whole(fields(row.time).created)
  if (!created) return [unreadable(id, created, 'has no time')]
  const shell: Message = { kind: 'prompt', id, created, via: 'shell', typed: '', attachments: [] }
  switch (row.type) {
    case 'user': {
      const typed = text(row.text).replace(MIGRATION_NOTE, '')
      const files = list(row.files).map(fields)
      const attachments = files.filter((file) => !file.mention).map((file) => text(file.name))
      return [{ kind: 'prompt', id, created, via: 'text', typed, attachments }]
    }
    case 'assistant':
      // 2.x has tables ready for keeping content elsewhere.
      return [
        Array.isArray(row.content) ? modelMessage(row) : unreadable(id, created, 'has its content in an unknown place'),
      ]
    case 'compaction':
      return [
        { kind: 'compaction', id, created },
        { ...modelMessage(row), kind: 'summary', id: `${id}:summary` },
      ]
    case 'shell':
      return [shell, { ...modelMessage(row), id: `${id}:result`, parent: id, content: [shellCall(row)] }]
    case 'idle':
      return [{ kind: 'idle', id, created, outcome: text(row.outcome) }]
    default:
      return [row.type === 'synthetic' && row.text === SHELL_NOTICE ? shell : { kind: 'aside', id, created }]
  }
}

function modelMessage(row: Fields): ModelMessage {
  const time = fields(row.time)
  const model = fields(row.model)
  return {
    kind: 'response',
    id: text(row.id),
    created: whole(time.created),
    parent: '',
    completed: whole(time.completed),
    model: modelName(model.providerID, model.id),
    finish: text(row.finish),
    failure: row.error ? { aborted: fields(row.error).type === 'aborted' } : undefined,
    content: list(row.content)
      .map((item) => contentOf(fields(item)))
      .filter((item) => item !== ''),
    spending: spendingOf(row),
  }
}

function plainText(item: unknown): string {
  return fields(item).type === 'text' ? text(fields(item).text) : ''
}

export function contentOf(item: Fields): string | ToolCall {
  if (item.type !== 'tool') return plainText(item)
  const state = fields(item.state)
  const metadata = fields(state.metadata ?? state.structured)
  return {
    name: NAMES_IN_V1.get(text(item.name)) ?? text(item.name),
    running: state.status !== 'completed' && state.status !== 'error',
    input: fields(state.input),
    output: list(state.content).map(plainText).join('\n'),
    error: text(fields(state.error).message),
    exit: metadata.exit,
    answers: metadata.answers,
  }
}

export function shellCall(row: Fields): ToolCall {
  return {
    name: 'bash',
    running: !fields(row.time).completed,
    input: { command: row.command },
    output: text(row.output) || text(fields(row.output).output),
    error: '',
    exit: row.exit,
    answers: undefined,
  }
}
