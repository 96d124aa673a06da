import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import type { Estimate } from '../../../shared/api/delivery.ts'
import { count } from '../../../shared/format.ts'
import { runningEngine } from '../../engine/runs.ts'
import { parseTime } from '../arguments.ts'
import type { Cli } from '../cli.ts'
import { plain } from '../table.ts'

interface Options {
  json?: boolean
  yes?: boolean
  dryRun?: boolean
}

interface BackfillOptions extends Options {
  since?: number
  before?: number
  cancel?: boolean
  all?: boolean
}

function duration(seconds: number): string {
  if (seconds < 90) return count(seconds, 'second')
  return seconds < 5400 ? count(Math.round(seconds / 60), 'minute') : count(Math.round(seconds / 3600), 'hour')
}

function estimateText({ sessions, turns, episodes, tokens, cost, model, seconds, days }: Estimate): string {
  if (!turns)
    return 'Nothing to backfill: no connected project has turns in that range that are not delivered or queued.'
  const price = cost === null ? `${model} has no known price` : `$${cost.toFixed(2)} with ${model}`
  const spread = days > 1 ? `, spread over ${count(days, 'day')} by the daily cap` : ''
  return [
    `${count(turns, 'turn')} of ${count(sessions, 'session')}, in ${count(episodes, 'episode')}.`,
    `About ${count(tokens, 'LLM token')} (${price}) and ${duration(seconds)} of Graphiti's time${spread}.`,
  ].join('\n')
}

/** Asks with what a dry run found, and then does it. Resolves to null if the user declines. */
async function afterAsking<Result>(
  cli: Cli,
  options: Options,
  run: (dryRun: boolean) => Promise<Result>,
  question: (found: Result) => string | null,
) {
  if (options.dryRun || options.yes) return run(Boolean(options.dryRun))
  const asked = question(await run(true))
  if (asked === null || (await cli.confirm(asked, options))) return run(false)
  cli.note('Nothing was changed.')
  process.exitCode = 1
  return null
}

function noteIfNotRunning(cli: Cli): void {
  if (!runningEngine(cli.context()))
    cli.note('No engine is running: this reaches Graphiti with the next `sync`, `watch` or start of the app.')
}

export function register(program: Command, cli: Cli): void {
  const asking = (usage: string, description: string) =>
    program
      .command(usage)
      .description(description)
      .option('--dry-run', 'only show what would happen')
      .option('-y, --yes', 'do not ask')
      .option('--json', 'print JSON')

  asking('backfill [dir]', 'send the history that Graphiti lacks, of one project or of all connected ones')
    .option('--since <time>', 'only turns from then on, such as 2027-01-31 or 30d', parseTime)
    .option('--before <time>', 'only turns before then', parseTime)
    .option('--all', 'every connected project, as without a folder')
    .option('--cancel', 'take what a backfill has not sent yet out of the queue')
    .action(async (directory: string | undefined, options: BackfillOptions, command: Command) => {
      const { since, before, dryRun, cancel, all } = options
      if (all && directory) command.error('Give a folder or --all, not both.', { exitCode: 2 })
      if (cancel) {
        if (dryRun || since || before)
          command.error('--cancel takes no --dry-run, --since or --before.', { exitCode: 2 })
        const result = await cli.call('cancelBackfill', { directory })
        return cli.print(options, result, () => `${count(result.turns, 'turn')} taken out of the queue.`)
      }
      const estimate = await afterAsking(
        cli,
        options,
        (dryRun) => cli.call('backfill', { directory, since, before, dryRun }),
        (found) => (found.turns ? `${estimateText(found).replace('\n', ' ')} Send it?` : null),
      )
      if (!estimate) return
      const queued = estimate.turns > 0 && !dryRun
      cli.print(options, estimate, () => `${queued ? 'Queued ' : ''}${estimateText(estimate)}`)
      if (queued) noteIfNotRunning(cli)
    })

  asking('reingest <session>', 'send a session to Graphiti again').action(async (session: string, options: Options) => {
    const result = await afterAsking(
      cli,
      options,
      (dryRun) => cli.call('reingest', { session, dryRun }),
      ({ turns, consequence }) => `${consequence} Send ${count(turns, 'turn')}?`,
    )
    if (!result) return
    cli.print(
      options,
      result,
      () => `${options.dryRun ? 'Would queue' : 'Queued'} ${count(result.turns, 'turn')}. ${result.consequence}`,
    )
    if (!options.dryRun) noteIfNotRunning(cli)
  })

  asking(
    'forget <session|dir>',
    'remove a session, or all that a project holds so far, from the memory for good',
  ).action(async (typed: string, options: Options) => {
    const which = /^ses_[^/\\]*$/i.test(typed.trim()) || !isFolder(typed) ? { session: typed } : { directory: typed }
    const amount = ({ sessions, turns }: { sessions: number; turns: number }) =>
      `${count(turns, 'turn')} of ${count(sessions, 'session')}`
    const result = await afterAsking(
      cli,
      options,
      (dryRun) => cli.call('forget', { ...which, dryRun }),
      (found) => `${found.consequence} Forget ${amount(found)}?`,
    )
    if (!result) return
    cli.print(
      options,
      result,
      () => `${options.dryRun ? 'Would forget' : 'Forgot'} ${amount(result)}. ${result.consequence}`,
    )
    if (result.pending && !options.dryRun) noteIfNotRunning(cli)
  })

  program
    .command('preview <session>')
    .description('show the exact text that was, or would be, sent of a session')
    .option('--json', 'print JSON')
    .action(async (session: string, options: Options) => {
      const episodes = await cli.call('preview', { session })
      if (!episodes.length)
        cli.note('Nothing of this session is sent: it has no finished turn, is deleted, or belongs to a subagent.')
      const lines = episodes.flatMap(({ name, group, state, body }) => [
        `--- ${name} → ${group} (${state})`,
        ...body.split('\n'),
        '',
      ])
      cli.print(options, episodes, () => lines.map(plain).join('\n'))
    })

  program
    .command('retry')
    .description('queue parked episodes again, and try the server at once')
    .option('--json', 'print JSON')
    .action(async (options: Options) => {
      const result = await cli.call('retry', {})
      cli.print(options, result, () =>
        result.episodes ? `Queued ${count(result.episodes, 'parked episode')} again.` : 'Nothing is parked.',
      )
      if (result.episodes) noteIfNotRunning(cli)
    })
}

const isFolder = (typed: string) => /[/\\]|^\s*[.~]/.test(typed) || existsSync(typed.trim())
