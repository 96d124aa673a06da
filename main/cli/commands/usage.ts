import type { Command } from 'commander'
import type { Input } from '../../../shared/api/index.ts'
import { type Tokens, type Usage, USAGE_GROUPINGS, type UsageRow } from '../../../shared/api/usage.ts'
import { count } from '../../../shared/format.ts'
import { choiceOption } from '../arguments.ts'
import type { Cli } from '../cli.ts'
import { type Column, plain, table } from '../table.ts'
import { inputOf, type ListOptions, openStoreOption, withFormats, withPaging, withScope } from './history-options.ts'
import { csvOf, dollars, estimateText, grouped, shortId } from './history-output.ts'

export function register(program: Command, cli: Cli): void {
  withFormats(withPaging(withScope(program.command('usage')), 'all rows; totals always cover all'))
    .description('show tokens and cost, by default of every project')
    .addOption(choiceOption('--by <grouping>', 'one row for each', USAGE_GROUPINGS).default('day'))
    .action(async (options: ListOptions<Required<Pick<Input<'usage'>, 'by'>>>) => {
      await openStoreOption(cli, options)
      const usage = await cli.call('usage', inputOf(options))
      if (options.csv) process.stdout.write(await csvOf(usage.rows))
      else cli.print(options, usage, () => usageText(usage, options.by))
    })
}

/** Three figures and a unit, so that five columns of tokens fit a terminal. */
function compact(amount: number): string {
  const step = amount < 10_000 ? 0 : Math.min(4, Math.floor(Math.log10(amount * 1.0005) / 3))
  return step ? `${(amount / 1000 ** step).toPrecision(3)}${' kMBT'[step]}` : String(amount)
}

function usageText({ totals, rows, graphiti }: Usage, by: string): string {
  const figure = (title: string, value: (row: UsageRow) => string): Column<UsageRow> => ({
    title,
    value,
    align: 'right',
  })
  const tokens = (title: string, kind: keyof Tokens) => figure(title, (row) => compact(row.tokens[kind]))
  const wide = (process.stdout.columns || Infinity) >= 110
  const columns = [
    // Titles repeat, and other commands take the id.
    ...(by === 'session' && wide ? [{ title: 'Id', value: (row: UsageRow) => shortId(row.key) }] : []),
    { title: by[0]!.toUpperCase() + by.slice(1), value: (row: UsageRow) => row.label, shrink: true },
    figure('Calls', (row) => grouped(row.calls)),
    ...(wide
      ? [
          figure('Sessions', (row) => grouped(row.sessions)),
          figure('Mean', (row) => (row.completionMs === null ? '-' : `${(row.completionMs / 1000).toFixed(1)} s`)),
        ]
      : []),
    tokens('Input', 'input'),
    tokens('Output', 'output'),
    tokens('Reason', 'reasoning'),
    tokens('Cache r', 'cacheRead'),
    tokens('Cache w', 'cacheWrite'),
    figure('Cost', (row) => dollars(row.cost)),
    figure('Estimate', estimateText),
  ]
  // The rows count tool calls there, so a total of model calls beneath them would mislead.
  const total = by === 'tool' ? [] : [{ ...totals, key: '', label: 'Total' }]
  const spent = `${count(graphiti.tokens, 'token')}, ${graphiti.cost === null ? 'unpriced' : dollars(graphiti.cost)}`
  return [
    totals.calls ? table(columns, [...rows, ...total]) : 'No model calls.',
    totals.calls && '\nCost is as OpenCode recorded it. Estimate is the same calls at API prices.',
    totals.unpriced.length && plain(`Unpriced, and so not in the estimate: ${totals.unpriced.join(', ')}.`),
    graphiti.episodes &&
      `Graphiti: ${count(graphiti.episodes, 'episode')}, ${spent}${graphiti.measured ? '' : ' (estimated)'}.`,
  ]
    .filter(Boolean)
    .join('\n')
}
