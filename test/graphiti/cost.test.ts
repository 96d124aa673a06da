import { describe, expect, test } from 'vitest'
import { estimateEpisode } from '../../main/graphiti/cost.ts'
// Each episode's size and number of names, and what the counting model counted for the set on the real servers.
import runs from './counted-tokens.json' with { type: 'json' }

const bodyOf = (bytes, names) =>
  Array.from({ length: names }, (_, at) => `OrderService${at} `)
    .join('')
    .padEnd(bytes)

function total(server, body, earlier?) {
  const { input, output } = estimateEpisode(server, body, earlier)
  return input + output
}

describe.each(['rest', 'mcp'])('on the %s server', (kind) => {
  test.each(runs)('the estimate for $set is within 30% of the count', ({ bytes, names, counted }) => {
    const estimate = bytes.reduce((sum, size, at) => sum + total({ kind }, bodyOf(size, names[at]), at), 0)
    expect(Math.abs(estimate / counted[kind] - 1)).toBeLessThan(0.3)
  })
})

test('context counts on REST and on MCP 1.0.2, up to ten episodes', () => {
  const body = bodyOf(5000, 8)
  for (const server of [{ kind: 'rest' }, { kind: 'mcp', keepsTime: false }]) {
    expect(total(server, body, 10)).toBeGreaterThan(3 * total(server, body, 0))
    expect(total(server, body, 5000)).toBe(total(server, body, 10))
  }
  expect(total({ kind: 'mcp' }, body, 10)).toBe(total({ kind: 'mcp' }, body, 0))
})

test('plain prose is taken to have entities too', () => {
  expect(total({ kind: 'mcp' }, bodyOf(6000, 0))).toBe(total({ kind: 'mcp' }, bodyOf(6000, 2)))
})
