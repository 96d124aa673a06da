import type { Step, ToolStep, Turn } from '../../shared/turn.ts'
import { type Span, STEP } from './episode-name.ts'

export interface SessionFacts {
  id: string
  title: string
  directory: string
}

/** One line of an episode, or several for a text with line breaks, and the places in its turn that it spans. */
export interface Block {
  label: string
  text: string
  start: number
  end: number
}

const SPEAKERS = { prompt: 'user', reply: 'user', note: 'assistant', answer: 'assistant', tool: 'tool' }
const ENDINGS: Partial<Record<Turn['outcome'], string>> = {
  aborted: '\n(The user stopped this turn.)',
  failed: '\n(This turn ended in an error.)',
}
const READING_TOOLS = new Set(['read', 'grep', 'glob', 'list'])
const READS_NAMED = 6

function oneLine(text: string, most: number): string {
  const line = text
    .slice(0, most * 2)
    .replace(/\s+/g, ' ')
    .trim()
  return (line.length > most ? `${line.slice(0, most).replace(/[\ud800-\udbff]$/, '')}…` : line).toWellFormed()
}

const isoTime = (time: number) => (new Date(time).toJSON() ?? '').replace(/\.\d+/, '')

/** Clipped so that, even in the widest characters, it leaves most of an episode to the turns. */
export function headOf(session: SessionFacts, turn: Pick<Turn, 'created' | 'model'>): string {
  const lines = [
    `Session: ${oneLine(session.title, 150)} (${oneLine(session.id, 60)})`,
    `Project: ${oneLine(session.directory, 300)}`,
    `Time: ${isoTime(turn.created)}`,
  ]
  return [...lines, ...(turn.model ? [`Model: ${oneLine(turn.model, 80)}`] : [])].join('\n')
}

/** What comes before a turn. Graphiti dates facts by the episode, so a turn of a later day says when it was. */
export function breakBefore(turn: Turn, previous: Turn | undefined): string {
  const later = previous && isoTime(previous.created).slice(0, 10) !== isoTime(turn.created).slice(0, 10)
  return later ? `\n\nTime: ${isoTime(turn.created)}` : '\n'
}

const isPlainRead = (step: Step | undefined, toolOutput: boolean): step is ToolStep =>
  step?.kind === 'tool' && READING_TOOLS.has(step.tool) && !step.outcome && !(toolOutput && step.output)

function readsText(run: ToolStep[]): string {
  const reads = [...new Map(run.map((step) => [`${step.tool} ${step.target}`, step])).values()]
  const named = reads
    .slice(0, READS_NAMED)
    .map(({ tool, target }, at) => (tool === reads[at - 1]?.tool ? '' : `${tool} `) + oneLine(target, 120))
  return named.join(', ') + (reads.length > READS_NAMED ? ` and ${reads.length - READS_NAMED} more` : '')
}

function toolText({ tool, target, outcome, output }: ToolStep, toolOutput: boolean): string {
  const call = `${tool} ${target}`.trim() + (outcome ? ` → ${outcome}` : '')
  return output && (toolOutput || tool === 'task') ? `${call}\n${output}` : call
}

export function* blocksOf(turn: Turn, span: Pick<Span, 'start' | 'end'>, toolOutput: boolean): Generator<Block> {
  const { steps } = turn
  const last = Math.min(steps.length, Math.ceil(span.end / STEP))
  for (let at = Math.floor(span.start / STEP), next; at < last; at = next) {
    const step = steps[at]!
    next = at + 1
    const folds = isPlainRead(step, toolOutput)
    if (folds) while (next < last && isPlainRead(steps[next], toolOutput)) next++
    let whole = step.kind === 'tool' ? toolText(step, toolOutput) : step.text
    if (folds) whole = readsText(steps.slice(at, next) as ToolStep[])
    if (next === steps.length) whole += ENDINGS[turn.outcome] ?? ''
    const [start, end] = [Math.max(span.start, at * STEP), Math.min(span.end, next * STEP)]
    const label = `\n${SPEAKERS[step.kind]}${start % STEP ? ' (continued)' : ''}: `
    yield { label, text: whole.slice(start % STEP, end % STEP || undefined), start, end }
  }
}

export function bodyOf(head: string, parts: { turn: Turn; span: Span }[], toolOutput: boolean): string {
  let body = head
  for (const [at, { turn, span }] of parts.entries()) {
    body += breakBefore(turn, parts[at - 1]?.turn)
    for (const { label, text } of blocksOf(turn, span, toolOutput)) body += label + text
  }
  // A lone surrogate fails Graphiti's job after the LLM has been paid.
  return body.toWellFormed()
}

export function excerptOf(turn: Turn): string {
  const first = turn.steps[0]
  return oneLine(first?.kind === 'tool' ? first.target : (first?.text ?? ''), 160)
}

export function correctionOf(session: SessionFacts, time: number, excerpts: string[]): string {
  const lines = excerpts.map(
    (excerpt) => `user: Correction: I undid my request "${excerpt}". What was said and done for it no longer holds.`,
  )
  return [headOf(session, { created: time, model: '' }), '', ...lines].join('\n')
}
