import type { ServerKind } from '../../shared/api/delivery.ts'

export interface Tokens {
  input: number
  output: number
}

/** The LLM tokens that a server spends on one episode of this many bytes. */
export function estimateTokens(kind: ServerKind, bytes: number): Tokens {
  const text = bytes / 4
  const input = {
    rest: 33 * text + 5000,
    episodes: 33 * text + 5000,
    mcp: 22 * text + 10_000,
    builtin: 6 * text + 5000,
  }
  return { input: Math.round(input[kind]), output: Math.round(text / 2) }
}
