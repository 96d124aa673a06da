export interface ToolStep {
  kind: 'tool'
  /** In the 1.x spelling, so that a turn reads the same from every version: `bash`, `task`. */
  tool: string
  /** The file, command, pattern or address, on one line. */
  target: string
  /** `exit 1` or the first line of an error; absent when the call simply worked. */
  outcome?: string
  /** Clipped. Kept for a subagent's result, and for other tools only when the user asks for tool output. */
  output?: string
}

export interface TextStep {
  /** `reply` is the user's answer to the agent's question; `note` is text between tool calls, clipped. */
  kind: 'prompt' | 'reply' | 'note' | 'answer'
  text: string
}

export type Step = TextStep | ToolStep

/** `unfinished` was closed by a later prompt or by silence. If it finishes after all, steps are only appended. */
export type Outcome = 'answered' | 'unanswered' | 'aborted' | 'failed' | 'unfinished'

export interface Turn {
  /** `<the prompt's time.created>-<6 hex digits>`: the same in every copy of the turn. */
  key: string
  created: number
  ended: number
  /** `provider/model`, or empty when no model was called. */
  model: string
  outcome: Outcome
  steps: Step[]
}
