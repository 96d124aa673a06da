import * as fc from 'fast-check'
import stringWidth from 'fast-string-width'
import { expect, test } from 'vitest'
import { parseTime } from '../../main/cli/arguments.ts'
import { plain, table } from '../../main/cli/table.ts'

test('a table fits its terminal whatever the text, and nothing in it is a control code', async () => {
  const cell = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 60 }),
    fc.constant('\x1b]0;title\x07\x1b[2J看板\r\n\x9b'),
  )
  const columns = [0, 1].map((at) => ({ title: 'TEXT', value: (row) => row[at], shrink: true }))
  await fc.assert(
    fc.property(fc.array(fc.tuple(cell, cell), { maxLength: 4 }), fc.integer({ min: 30, max: 100 }), (rows, room) => {
      const lines = table(columns, rows, room).split('\n')
      expect(lines).toHaveLength(rows.length + 1)
      // A cell that starts with a combining mark joins the gap before it.
      for (const line of lines) expect(stringWidth(line)).toBeLessThanOrEqual(room + 1)
      expect(lines.join('')).not.toMatch(/\p{Cc}/u)
    }),
    { seed: 11 },
  )
  expect(plain('\x1b[31mred\x1b[0m\n\tnext\u202e')).toBe('red\n\tnext')
})

test('a date is local midnight, and one that could be misread is refused', () => {
  expect(parseTime(' 2027-01-31 ')).toBe(new Date(2027, 0, 31).getTime())
  expect(parseTime('2027-01-31t14:00z')).toBe(Date.UTC(2027, 0, 31, 14))
  expect(parseTime('Today')).toBe(new Date().setHours(0, 0, 0, 0))
  expect(Math.round((Date.now() - parseTime('7d')) / 86_400_000)).toBe(7)
  for (const typed of ['01/02/2027', '2027-02-30', '2027-13-01', '7', ''])
    expect(() => parseTime(typed)).toThrow('Use a date')
})
