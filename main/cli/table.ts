import { stripVTControlCharacters } from 'node:util'
import stringWidth from 'fast-string-width'

export interface Column<Row> {
  title: string
  value(row: Row): string | number
  align?: 'right'
  /** May be cut short to fit the terminal. */
  shrink?: boolean
}

const GAP = '  '
const NARROWEST = 10

/** Stored text with nothing left in it that a terminal would act on. Line breaks and tabs stay. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '')
}

/** Local time to the minute, or to the second. */
export function clock(time: number, { seconds = false } = {}): string {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000)
  return local
    .toISOString()
    .slice(0, seconds ? 19 : 16)
    .replace('T', ' ')
}

/** Lays rows out in columns. On a terminal, columns marked `shrink` give way until a line fits. */
export function table<Row>(columns: Column<Row>[], rows: Row[], room = process.stdout.columns || Infinity): string {
  const lines = [
    columns.map((column) => column.title),
    ...rows.map((row) => columns.map((column) => plain(String(column.value(row))).replace(/\s+/g, ' '))),
  ]
  const widths = columns.map((_, at) => lines.reduce((widest, line) => Math.max(widest, stringWidth(line[at]!)), 0))
  let excess = widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) - room
  for (; excess > 0; excess--) {
    const shrinkable = widths.map((width, at) => (columns[at]!.shrink ? width : 0))
    const widest = Math.max(...shrinkable)
    if (widest <= NARROWEST) break
    widths[shrinkable.indexOf(widest)] = widest - 1
  }
  const layOut = (line: string[]) => line.map((cell, at) => fit(cell, widths[at]!, columns[at]!.align)).join(GAP)
  return lines.map((line) => layOut(line).trimEnd()).join('\n')
}

function fit(cell: string, width: number, align?: 'right'): string {
  const text = stringWidth(cell) > width ? `${startOf(cell, width - 1)}…` : cell
  const padding = ' '.repeat(Math.max(0, width - stringWidth(text)))
  return align ? padding + text : text + padding
}

function startOf(text: string, width: number): string {
  let start = ''
  for (const character of text) {
    if (stringWidth(start + character) > width) break
    start += character
  }
  return start
}
