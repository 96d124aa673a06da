import type { UsageFigures } from '../../../shared/api/usage.ts'
import { compact, dollars } from '../../lib/format.ts'

export const allTokens = ({ tokens }: UsageFigures) =>
  tokens.input + tokens.output + tokens.reasoning + tokens.cacheRead + tokens.cacheWrite

export interface Measure {
  of: (figures: UsageFigures) => number | null
  show: (amount: number | null) => string
}

const amount = (value: number | null) => compact(value ?? 0)

export const MEASURES = {
  cost: { of: ({ cost }) => cost, show: dollars },
  estimate: { of: ({ estimate }) => estimate, show: dollars },
  tokens: { of: allTokens, show: amount },
  calls: { of: ({ calls }) => calls, show: amount },
} satisfies Record<string, Measure>
