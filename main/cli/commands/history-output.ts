import type { Hit, Inspection, PartInfo, SessionSummary } from '../../../shared/api/history.ts'
import type { UsageFigures } from '../../../shared/api/usage.ts'
import { count } from '../../../shared/format.ts'
import type { Cli } from '../cli.ts'
import { clock, type Column, plain, table } from '../table.ts'
import type { OutputOptions } from './history-options.ts'

const TIME_FIELDS = new Set(['time', 'created', 'updated'])

/** Prints rows as JSON, CSV or text. With no rows there is no text, only the note. */
export async function printRows<Row extends object>(
  cli: Cli,
  options: OutputOptions,
  rows: Row[],
  text: () => string,
  whenEmpty: string,
): Promise<void> {
  if (!rows.length && !options.json) cli.note(whenEmpty)
  if (options.csv) process.stdout.write(await csvOf(rows))
  else cli.print(options, rows, () => (rows.length ? text() : ''))
}

/** A cell that a spreadsheet would run as a formula gets an apostrophe in front. */
export async function csvOf(rows: object[]): Promise<string> {
  const { stringify } = await import('csv-stringify/sync')
  const records = rows.map((row) => Object.fromEntries(Object.entries(row).flatMap(cellsOf)))
  const columns = [...new Set(records.flatMap((record) => Object.keys(record)))]
  return stringify(records, { header: rows.length > 0, columns, escape_formulas: true })
}

function cellsOf([name, value]: [string, unknown]): [string, unknown][] {
  if (name === 'highlights') return []
  if (name === 'tokens') return Object.entries(value ?? {})
  if (TIME_FIELDS.has(name)) return [[name, new Date(value as number).toISOString()]]
  if (Array.isArray(value)) return [[name, plain(value.join(' '))]]
  // Spreadsheets skip leading space before they look for a formula.
  return [[name, typeof value === 'string' || typeof value === 'boolean' ? plain(String(value)).trimStart() : value]]
}

export const grouped = (amount: number) => count(amount, '').split(' ')[0]!
export const dollars = (amount: number) => `$${amount.toFixed(amount && amount < 0.01 ? 4 : 2)}`
/** A plus marks an estimate that leaves some models out. */
export const estimateText = ({ estimate, unpriced }: UsageFigures) =>
  estimate === null ? (unpriced.length ? 'unpriced' : '-') : dollars(estimate) + (unpriced.length ? '+' : '')

const oneLine = (text: string) => plain(text).replace(/[\n\t]/g, ' ')
const indented = (text: string) => plain(text).trimEnd().replace(/^/gm, '  ')
const styled = (code: string, text: string) =>
  process.stdout.isTTY && process.stdout.hasColors() ? `\x1b[${code}m${text}\x1b[0m` : text

export function hitsText(hits: Hit[]): string {
  return hits
    .map(({ title, session, time, directory, preview, highlights }) => {
      let shown = 0
      const marked = highlights.map(([start, end]) => {
        const before = preview.slice(shown, start)
        shown = end
        return plain(before) + styled('1;33', plain(preview.slice(start, end)))
      })
      const place = styled('2', oneLine(`${session}  ${clock(time)}  ${directory}`))
      return `${styled('1', oneLine(title))}\n${place}\n  ${marked.join('')}${plain(preview.slice(shown))}`
    })
    .join('\n\n')
}

function markedTitle({ title, parent, archived, deleted }: SessionSummary): string {
  return `${deleted ? '[deleted] ' : ''}${archived ? '[archived] ' : ''}${parent ? '[subagent] ' : ''}${title}`
}

/** A narrow terminal gets only an id's time and counter, which name it as well as the whole. */
export const shortId = (id: string) => (process.stdout.columns < 120 ? id.slice(0, 16) : id)

export const SESSION_COLUMNS: Column<SessionSummary>[] = [
  { title: 'Session', value: (session) => shortId(session.id) },
  { title: 'Updated', value: (session) => clock(session.updated) },
  { title: 'Turns', value: (session) => session.turns, align: 'right' },
  { title: 'Project', value: (session) => session.project, shrink: true },
  { title: 'Title', value: markedTitle, shrink: true },
]

export function partsText(parts: PartInfo[]): string {
  return parts
    .map(({ time, role, type, tool, status, message, input, text }) => {
      const heading = [clock(time, { seconds: true }), role, tool ?? type, status, message].filter(Boolean).join('  ')
      return [styled('1', oneLine(heading)), ...[input ?? '', text].filter(Boolean).map(indented)].join('\n')
    })
    .join('\n\n')
}

export function inspectionText(inspection: Inspection): string {
  const { session, usage, models, tools, changedFiles, todos, plan, children, delivery } = inspection
  const listed = (counts: object) =>
    Object.entries<number>({ ...counts })
      .flatMap(([name, amount]) => (amount ? [`${grouped(amount)} ${name.replace(/[A-Z]/, ' $&').toLowerCase()}`] : []))
      .join(', ')
  const facts = {
    Session: session.id,
    Title: markedTitle(session),
    Directory: session.directory,
    Parent: session.parent,
    Source: inspection.source,
    Created: clock(session.created),
    Updated: clock(session.updated),
    Turns: String(session.turns),
    Models: models.map((model) => `${model.key} (${count(model.calls, 'call')})`).join(', '),
    Tokens: listed(usage.tokens),
    Cost: `${dollars(usage.cost)}; at API prices ${estimateText(usage)}`,
    Tools: tools.map(({ tool, calls, failed }) => `${tool} ${calls}${failed ? ` (${failed} failed)` : ''}`).join(', '),
    Delivery: listed(delivery) || 'not queued',
    Resume: inspection.resumeCommand,
  }
  const sections = {
    'Changed files': changedFiles.join('\n'),
    Todos: todos.map((todo) => `[${todo.status}] ${todo.content}`).join('\n'),
    Plan: plan && `${plan.path}\n\n${plan.text}`,
    Children: children.length > 0 && table(SESSION_COLUMNS, children, process.stdout.columns - 2 || Infinity),
  }
  return [
    ...Object.entries(facts).flatMap(([name, value]) =>
      value ? [name.padEnd(11) + plain(value).replaceAll('\n', ' ')] : [],
    ),
    ...Object.entries(sections).flatMap(([name, text]) => (text ? [`\n${name}\n${indented(text)}`] : [])),
  ].join('\n')
}
