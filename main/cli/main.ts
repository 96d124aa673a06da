import { Command, CommanderError, Option } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { UsageError } from '../../shared/errors.ts'
import { explain } from '../engine/explain.ts'
import { memoryPath } from '../engine/paths.ts'
import { examine, isMarkedDamaged, isUnexpected } from '../memory/damage.ts'
import { type Cli, createCli } from './cli.ts'
import * as delivery from './commands/delivery.ts'
import * as engine from './commands/engine.ts'
import * as history from './commands/history.ts'
import * as session from './commands/history-session.ts'
import * as projects from './commands/projects.ts'
import * as recall from './commands/recall.ts'
import * as repair from './commands/repair.ts'
import * as status from './commands/status.ts'
import * as usage from './commands/usage.ts'

/** Setting up every command would take a tenth of a short one's time. Any other first word, such as --help, gets them all. */
const AREAS = [
  ['watch sync', engine],
  ['status log doctor', status],
  ['add remove exclude pause resume', projects],
  ['backfill reingest forget preview retry', delivery],
  ['search dbs projects sessions', history],
  ['messages parts inspect latest load export', session],
  ['usage', usage],
  ['repair', repair],
  ['mcp connect', recall],
] as const

function runCommand(cli: Cli, words: string[]): Promise<unknown> {
  const program = new Command('opencode-memory')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('Add --help to see how it is used.')
    .exitOverride()
  const named = AREAS.find(([commands]) => commands.split(' ').includes(words[0] ?? ''))
  for (const [, area] of named ? [named] : AREAS) area.register(program, cli)
  // So that a script can pass it to any command.
  for (const command of program.commands) {
    if (!command.options.some(({ long }) => long === '--yes')) command.addOption(new Option('-y, --yes').hideHelp())
  }
  return program.parseAsync(words, { from: 'user' })
}

/**
 * In a long run V8 would grow its space for short-lived objects to 128 MB, for no gain in speed. Its limit can be set
 * only on Node's own command line, so the growth is stopped once it has reached a useful size.
 */
function limitHeap(): void {
  const stop = () => import('node:v8').then((v8) => v8.setFlagsFromString('--semi-space-growth-factor=1'))
  setTimeout(() => void stop(), 1000).unref()
}

export async function main(words: string[]): Promise<void> {
  limitHeap()
  const cli = createCli({ ...process.env })
  function fail(error: unknown): void {
    if (!(error instanceof CommanderError)) cli.note(explain(error, cli.env))
    process.exitCode = error instanceof CommanderError ? error.exitCode && 2 : error instanceof UsageError ? 2 : 1
  }

  process.on('uncaughtException', (error) => {
    fail(error)
    process.exit()
  })
  // A reader such as `head` has had enough.
  process.stdout.on('error', () => process.exit())

  await runCommand(cli, words)
    .catch((error: unknown) => {
      if (error instanceof CommanderError) throw error
      if (isUnexpected(error)) examine(memoryPath(cli.env))
      if (!isMarkedDamaged(memoryPath(cli.env))) throw error
      cli.note('The memory file is damaged. It is set aside, and rebuilt.')
      cli.close()
      return runCommand(cli, words)
    })
    .catch(fail)
}
