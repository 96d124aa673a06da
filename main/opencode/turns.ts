import { createHash } from 'node:crypto'
import type { Outcome } from '../../shared/turn.ts'
import type { Marker, Message, ModelMessage, Prompt, ToolCall } from './message.ts'

/** A running turn, one that waits for permission and a killed one all look alike. Only time tells them apart. */
export const QUIET_MS = { running: 30 * 60_000, unanswered: 60_000 }
/** These errors stop the agent, and leave no other sign that the turn is over. */
const REFUSAL =
  /^(Error: )?The user (rejected permission to use this specific tool call\.|dismissed this question)|^\w+RejectedError\(/

/** A turn as the messages have it: not yet redacted, and perhaps not over. */
export interface RawTurn {
  key: string
  prompt: Prompt
  /** Every model call, undone ones and summaries included. */
  calls: ModelMessage[]
  /** The calls that make up its text. */
  responses: ModelMessage[]
  /** Undefined while the turn is open. */
  outcome: Outcome | undefined
  ended: number
}

export interface Conversation {
  turns: RawTurn[]
  /** When silence closes the open turns; null if there are none. */
  due: number | null
}

export function turnKey({ created, typed }: Pick<Prompt, 'created' | 'typed'>): string {
  return `${created}-${createHash('sha256').update(typed.trim()).digest('hex').slice(0, 6)}`
}

/** Splits a session's messages, which are in order, into turns. `updated` is the session's own time. */
export function splitTurns(messages: Message[], updated: number, now: number): Conversation {
  const { turns, idles } = gather(messages)
  const lastAnswered = turns.findLastIndex((turn) => turn.prompt.via !== 'shell' && turn.responses.length > 0)
  for (const [index, turn] of turns.entries()) {
    turn.outcome = ownOutcome(turn)
    if (index < lastAnswered || idles.has(turn)) turn.outcome ??= cutShort(turn, idles.get(turn))
  }
  const open = turns.filter((turn) => !turn.outcome && !turn.prompt.undone)
  if (!open.length) return { turns, due: null }
  const lastSign = open.reduce((latest, turn) => Math.max(latest, turn.ended), updated)
  const due = lastSign + (open.some((turn) => turn.calls.length) ? QUIET_MS.running : QUIET_MS.unanswered)
  if (now < due) return { turns, due }
  for (const turn of open) turn.outcome = cutShort(turn)
  return { turns, due: null }
}

function gather(messages: Message[]): { turns: RawTurn[]; idles: Map<RawTurn, Marker> } {
  const turns: RawTurn[] = []
  const owners = new Map<string, RawTurn>()
  const idles = new Map<RawTurn, Marker>()
  let current: RawTurn | undefined
  let compacting = false
  const begin = (prompt: Prompt): RawTurn => {
    const turn = { key: turnKey(prompt), prompt, calls: [], responses: [], outcome: undefined, ended: prompt.created }
    turns.push(turn)
    if (prompt.via !== 'shell') current = turn
    return turn
  }
  for (const message of messages) {
    if (message.kind === 'prompt') {
      // After an overflow OpenCode compacts, then repeats the prompt in the user's name.
      const replay = compacting && current?.prompt.typed === message.typed && !ownOutcome(current)
      owners.set(message.id, replay ? current! : begin(message))
      compacting = false
    } else if (message.kind === 'response' || message.kind === 'summary') {
      const last = turns.at(-1)
      const awaitedShell = last?.prompt.via === 'shell' && !last.calls.length ? last : undefined
      const turn =
        (message.parent ? owners.get(message.parent) : (awaitedShell ?? current)) ?? begin(missingPrompt(message))
      owners.set(message.parent, turn)
      turn.calls.push(message)
      if (message.kind === 'summary' || message.undone) continue
      turn.responses.push(message)
      turn.ended = Math.max(turn.ended, message.created, message.completed)
      idles.delete(turn)
      compacting = false
    } else if (current) {
      owners.set(message.id, current)
      compacting ||= message.kind === 'compaction'
      if (message.kind === 'idle' && !idles.has(current)) idles.set(current, message)
    }
  }
  return { turns, idles }
}

function missingPrompt({ id, created, undone }: ModelMessage): Prompt {
  return { kind: 'prompt', id, created, undone, via: 'text', typed: '', attachments: [] }
}

export function toolCalls(message: ModelMessage): ToolCall[] {
  return message.content.filter((item) => typeof item !== 'string')
}

/** Whether no further model call follows from this one. */
export function isFinal(response: ModelMessage): boolean {
  // Early versions note no reason, and hold a whole turn, tool calls included, in one message.
  if (!response.finish && typeof response.content.at(-1) === 'string') return true
  const goesOn = ['', 'tool-calls', 'unknown'].includes(response.finish)
  return !toolCalls(response).length && (!goesOn || !!response.failure)
}

function ownOutcome({ prompt, responses }: RawTurn): Outcome | undefined {
  const last = responses.at(-1)
  if (!last?.completed) return undefined
  if (last.failure) return last.failure.aborted ? 'aborted' : 'failed'
  const tools = toolCalls(last)
  if (prompt.via === 'shell') return tools.length && !tools.some((tool) => tool.running) ? 'answered' : undefined
  if (isFinal(last)) return 'answered'
  return tools.some((tool) => REFUSAL.test(tool.error)) ? 'aborted' : undefined
}

function cutShort(turn: RawTurn, idle?: Marker): Outcome {
  if (idle?.outcome === 'interrupted') return 'aborted'
  if (idle?.outcome === 'failed') return 'failed'
  return turn.responses.length ? 'unfinished' : 'unanswered'
}

/**
 * The time from which the next reading must start: that of the first turn that can still change. A killed turn counts
 * for a while, as a second process may yet finish it.
 */
export function resumeTime(turns: RawTurn[]): number {
  const lastPrompt = turns.findLastIndex((turn) => turn.prompt.via !== 'shell')
  const mayChange = (turn: RawTurn, index: number) =>
    !turn.outcome || index >= lastPrompt || (index >= turns.length - 3 && turn.calls.some((call) => !call.completed))
  let from = Infinity
  for (const [index, turn] of [...turns.entries()].reverse()) {
    const overlaps = (turn.calls.at(-1) ?? turn.prompt).created >= from
    if (overlaps || mayChange(turn, index)) from = Math.min(from, turn.prompt.created)
  }
  return turns.length ? from : 0
}
