import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { LONGEST_KEPT_BYTES, withoutLongStrings } from '../../main/graphiti/clients/long-strings.ts'
import { nameEpisode, STEP } from '../../main/graphiti/episode-name.ts'
import { MOST_TURNS } from '../../main/graphiti/packing.ts'

const writtenBytes = (text) => Buffer.byteLength(JSON.stringify(text)) - 2

function sifted(value, chunkSizes: number[]) {
  const json = Buffer.from(JSON.stringify(value))
  const sift = withoutLongStrings()
  const kept = []
  for (let from = 0, at = 0; from < json.length; at++)
    kept.push(sift(json.subarray(from, (from += chunkSizes[at % chunkSizes.length]))))
  return JSON.parse(Buffer.concat(kept).toString())
}

test('long strings are emptied and all else is kept, wherever the chunks are cut', async () => {
  const unit = fc.constantFrom('a', '"', '\\', '\\"', '\n', '😀', '项', '\ud83d', '{"a":')
  const text = fc
    .array(fc.tuple(unit, fc.oneof(fc.nat(3), fc.nat(1500))), { maxLength: 4 })
    .map((runs) => runs.map(([each, times]) => each.repeat(times)).join(''))
  const episodes = fc.array(fc.record({ name: text, more: fc.array(fc.oneof(text, fc.integer()), { maxLength: 3 }) }), {
    maxLength: 4,
  })
  const chunkSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 9000 })), {
    minLength: 1,
  })
  const emptyLong = (_key, value) =>
    typeof value === 'string' && writtenBytes(value) > LONGEST_KEPT_BYTES ? '' : value
  const property = fc.property(episodes, chunkSizes, (value, sizes) => {
    expect(sifted(value, sizes)).toEqual(JSON.parse(JSON.stringify(value), emptyLong))
  })
  await fc.assert(property, { seed: 7, numRuns: 300 })
})

test.each([1, 100_000])('the limit is exact, in chunks of %i bytes', (size) => {
  const longest = 'a'.repeat(LONGEST_KEPT_BYTES)
  expect(sifted([longest, `${longest}a`, 'b'], [size])).toEqual([longest, '', 'b'])
})

test('the longest description that can be written is kept', () => {
  const place = 999_999 * STEP + STEP - 1
  const span = { key: '1767225600000-a1b2c3', revision: 999_999, start: place, end: place }
  const named = nameEpisode({ kind: 'turns', session: 'ses_one', spans: Array(MOST_TURNS).fill(span) })
  expect(sifted(named, [1000])).toEqual(named)
})
