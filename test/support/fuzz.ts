// With FUZZ=n set, tests get this in place of fast-check: every property runs n times as often, on a new seed.
import * as fc from '../../node_modules/fast-check/lib/fast-check.js'

export * from '../../node_modules/fast-check/lib/fast-check.js'

export function assert(property, { numRuns = 100, ...rest }: fc.Parameters = {}) {
  return fc.assert(property, { ...rest, seed: undefined, numRuns: numRuns * Number(process.env.FUZZ) })
}
