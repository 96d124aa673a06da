import type { Command } from 'commander'
import type { Check } from '../../../shared/api/method.ts'
import { LOG_STATUSES, type LogEntry, type ProjectStatus, type Status } from '../../../shared/api/overview.ts'
import { count } from '../../../shared/format.ts'
import { choiceOption, parseCount, parseTime } from '../arguments.ts'
import type { Cli } from '../cli.ts'
import { problemLines } from '../lines.ts'
import { clock, type Column, plain, table } from '../table.ts'
import { inputOf } from './history-options.ts'

interface LogOptions {
  project?: string
  session?: string
  status?: LogEntry['status']
  text?: string
  since?: number
  limit: number
  json?: boolean
}

export function register(program: Command, cli: Cli): void {
  program
    .command('status')
    .description('show how each connected project stands, and any problem')
    .option('--all', 'list unconnected projects too')
    .option('--json', 'print JSON')
    .action(async (options: { all?: boolean; json?: boolean }) => {
      const status = await cli.call('status', {})
      cli.print(options, status, () => statusText(status, options.all))
    })

  program
    .command('log')
    .description('show the ingestion log')
    .option('--all', 'every project, as by default')
    .option('--project <dir>', 'only this project')
    .option('--session <id>', 'only this session')
    .addOption(choiceOption('--status <status>', 'only this status', LOG_STATUSES))
    .option('--text <text>', 'only entries that contain this')
    .option('--since <time>', 'a date, or an age such as 2h', parseTime)
    .option('--limit <n>', 'the newest n entries', parseCount, 100)
    .option('--json', 'print JSON')
    .action(async ({ project, ...options }: LogOptions) => {
      const entries = (await cli.call('log', { ...inputOf(options), directory: project })).reverse()
      cli.print(options, entries, () => (entries.length ? table(LOG_COLUMNS, entries) : 'The log has no such entry.'))
    })

  program
    .command('doctor')
    .description('check every link from OpenCode to the graph, and name the remedy')
    .option('--json', 'print JSON')
    .action(async (options: { json?: boolean }) => {
      const checks = await cli.call('doctor', {})
      cli.print(options, checks, () => checks.map(checkText).join('\n'))
      if (checks.some((check) => check.result === 'failed')) process.exitCode = 1
    })
}

const LOG_COLUMNS: Column<LogEntry>[] = [
  { title: 'TIME', value: (entry) => clock(entry.time, { seconds: true }) },
  { title: 'STATUS', value: (entry) => entry.status },
  { title: 'SESSION', value: (entry) => entry.session ?? '' },
  { title: 'CAUSE', value: (entry) => entry.cause },
]

const PROJECT_COLUMNS: Column<ProjectStatus>[] = [
  { title: 'PROJECT', value: (project) => project.directory, shrink: true },
  { title: 'GROUP', value: (project) => project.group, shrink: true },
  {
    title: 'STATE',
    value: ({ paused, connection }) => (paused ? 'paused' : connection === 'run' ? 'for this run' : connection),
  },
  ...(['sessions', 'queued', 'sent', 'confirmed', 'parked'] as const).map((field) => ({
    title: field.toUpperCase(),
    value: (project: ProjectStatus) => project[field],
    align: 'right' as const,
  })),
]

function statusText(status: Status, all = false): string {
  const { destination, budget, totals, backfill } = status
  const projects = status.projects.filter((project) => all || project.connection !== 'unconnected')
  const facts = [
    status.sentence,
    '',
    `Engine    ${status.running ? 'running' : 'not running; start the app, or run watch or sync'}`,
    `Graphiti  ${destination.server}${destination.kind ? ` (${destination.kind})` : ''}`,
    `Today     ${count(budget.used, 'estimated token')}, ${budget.cap === null ? 'no cap' : `capped at ${count(budget.cap, 'token')}`}`,
    `History   ${count(totals.turns, 'turn')} in ${count(totals.sessions, 'session')} of ${count(status.projects.length, 'project')}`,
    ...(backfill ? [`Backfill  ${backfill.done} of ${count(backfill.total, 'turn')}`] : []),
  ]
  const blocks = [
    plain(facts.join('\n')),
    projects.length ? table(PROJECT_COLUMNS, projects) : 'Connect a project with: opencode-memory add DIR',
    ...status.problems.map((problem) => plain(problemLines(problem))),
  ]
  return blocks.join('\n\n')
}

function checkText({ name, result, detail, remedy }: Check): string {
  return plain(`${result.padEnd(8)} ${name}: ${detail}${remedy ? `\n${' '.repeat(9)}${remedy}` : ''}`)
}
