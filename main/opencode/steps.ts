import type { Step, ToolStep, Turn } from '../../shared/turn.ts'
import type { Redact } from '../redact/index.ts'
import { fields, list, text } from './json.ts'
import type { ModelMessage, Prompt, ToolCall } from './message.ts'
import { isFinal, type RawTurn, toolCalls } from './turns.ts'

/** In characters. Text beyond `whole` is left out, since cutting it before redaction could expose half a secret. */
const LONGEST = { whole: 4_000_000, note: 600, target: 200, error: 160, output: 1000, subagent: 4000 }
const TARGET_FIELDS = ['command', 'pattern', 'filePath', 'path', 'url', 'query', 'description', 'name', 'code']
/** Users name our MCP entry as they like, and 2.x calls it from inside its `execute` tool. */
const RECALL_TOOL = /(^|[^a-z])(search|read|recent)_memory\b/
const RECALL_TAG = '<quoted-history'
const FEEDBACK = /^(?:Error: )?The user rejected permission .*? with the following feedback: (.*)/s

export interface Wording {
  redact: Redact
  includeToolOutput: boolean
  /** Files inside this folder are named relative to it. */
  directory: string
}

/** The redacted turn. A message always gives the same number of steps, so a turn which grows only gains steps. */
export function finishTurn(raw: RawTurn, wording: Wording): Turn {
  const { key, prompt, responses, ended, outcome = 'unfinished' } = raw
  const steps = [
    ...promptSteps(raw, wording),
    ...responses.flatMap((response) => responseSteps(response, response === responses.at(-1), wording)),
  ]
  const model = prompt.via === 'shell' ? '' : (responses.at(-1)?.model ?? '')
  return { key, created: prompt.created, ended, model, outcome, steps }
}

export function cleanText(raw: string, redact: Redact): string {
  if (raw.length > LONGEST.whole) return `[${raw.length} characters left out: the limit is ${LONGEST.whole}]`
  return raw && redact(raw.toWellFormed()).trim()
}

export function clip(full: string, longest: number): string {
  return full.length <= longest ? full : `${full.slice(0, longest - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

export function oneLine(raw: string, redact: Redact, longest: number): string {
  return clip(cleanText(raw, redact).replace(/\s{2,}|[^\S ]/g, ' '), longest)
}

function textStep(kind: 'prompt' | 'reply' | 'note' | 'answer', raw: string, { redact }: Wording): Step[] {
  const cleaned = cleanText(raw, redact)
  return cleaned ? [{ kind, text: kind === 'note' ? clip(cleaned, LONGEST.note) : cleaned }] : []
}

function promptSteps({ prompt, responses }: RawTurn, wording: Wording): Step[] {
  const command = prompt.via === 'shell' && responses.flatMap(toolCalls)[0]?.input.command
  return textStep('prompt', command ? `!${text(command)}` : withAttachments(prompt), wording)
}

function withAttachments({ typed, attachments }: Prompt): string {
  return typed + attachments.map((name) => `\n[attached: ${name || 'a file'}]`).join('')
}

/** The words that end a turn are its answer, and so stay whole, also where OpenCode did not mark them as the end. */
function responseSteps(response: ModelMessage, isLast: boolean, wording: Wording): Step[] {
  const content = settledContent(response)
  const closing = content.findLastIndex((item) => typeof item !== 'string') + 1
  const kind = isLast || isFinal(response) ? 'answer' : 'note'
  return [
    ...content
      .slice(0, closing)
      .flatMap((item) => (typeof item === 'string' ? textStep('note', item, wording) : callSteps(item, wording))),
    ...textStep(kind, content.slice(closing).map(text).join('\n\n'), wording),
  ]
}

/** Of a message that is still being written, only what can no longer change. */
function settledContent({ completed, content }: ModelMessage): ModelMessage['content'] {
  if (completed) return content
  const running = content.findIndex((item) => typeof item !== 'string' && item.running)
  return content.slice(0, running < 0 ? content.findLastIndex((item) => typeof item !== 'string') + 1 : running)
}

function callSteps(call: ToolCall, wording: Wording): Step[] {
  const feedback = FEEDBACK.exec(call.error)?.[1]
  if (feedback) return [toolStep({ ...call, error: 'rejected' }, wording), ...textStep('reply', feedback, wording)]
  if (call.name !== 'question' || !list(call.answers).length) return [toolStep(call, wording)]
  return list(call.input.questions).flatMap((question, index) => [
    ...textStep('note', text(fields(question).question), wording),
    ...textStep('reply', list(list(call.answers)[index]).map(text).join(', '), wording),
  ])
}

function toolStep(call: ToolCall, wording: Wording): ToolStep {
  const { redact } = wording
  const target = oneLine(targetOf(call, wording.directory), redact, LONGEST.target)
  const step: ToolStep = { kind: 'tool', tool: clip(call.name.toWellFormed(), LONGEST.target), target }
  if (call.error) step.outcome = clip(cleanText(call.error, redact).split(/\r?\n/, 1)[0]!, LONGEST.error)
  else if (call.running) step.outcome = 'not finished'
  else if (typeof call.exit === 'number' && call.exit) step.outcome = `exit ${call.exit}`
  const output = keptOutput(call, wording)
  if (output) step.output = output
  return step
}

export function targetOf({ input }: ToolCall, directory: string): string {
  if (typeof input.patchText === 'string') {
    const files = input.patchText.match(/(?<=^\*\*\* (Add|Update|Delete) File: ).+/gm) ?? []
    return files.map((file) => relative(file, directory)).join(', ')
  }
  const field = TARGET_FIELDS.find((name) => text(input[name]))
  // A slash command that runs as a subtask carries its own name as `command`.
  const target = text(input.subagent_type ? input.description : field && input[field])
  return field === 'filePath' || field === 'path' ? relative(target, directory) : target
}

export function relative(path: string, directory: string): string {
  const inside = path.startsWith(directory) && /[\\/]/.test(path.charAt(directory.length))
  return inside ? path.slice(directory.length + 1) : path
}

export function isRecall({ name, input, output }: ToolCall): boolean {
  return RECALL_TOOL.test(name) || RECALL_TOOL.test(text(input.code)) || output.includes(RECALL_TAG)
}

function keptOutput(call: ToolCall, { redact, includeToolOutput }: Wording): string {
  const { name, output } = call
  if ((name !== 'task' && !includeToolOutput) || isRecall(call)) return ''
  if (name !== 'task') return clip(cleanText(output, redact), LONGEST.output)
  const result = output.replace(
    /^task_id: .*|<task_metadata>[^<]*|<\/?(task(_result|_metadata)?|subagent)\b[^<>]*>/g,
    '',
  )
  return clip(cleanText(result, redact), LONGEST.subagent)
}
