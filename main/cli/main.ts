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
import * as projects from './commands/projects.ts'
import * as recall from './commands/recall.ts'
import * as repair from './commands/repair.ts'
import * as status from './commands/status.ts'
import * as usage from './commands/usage.ts'

function runCommand(cli: Cli, words: string[]): Promise<unknown> {
  const program = new Command('opencode-memory')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('Add --help to see how it is used.')
    .exitOverride()
  for (const area of [engine, status, projects, delivery, history, usage, repair, recall]) area.register(program, cli)
  // So that a script can pass it to any command.
  for (const command of program.commands) {
    if (!command.options.some(({ long }) => long === '--yes')) command.addOption(new Option('-y, --yes').hideHelp())
  }
  return program.parseAsync(words, { from: 'user' })
}

export async function main(words: string[]): Promise<void> {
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
