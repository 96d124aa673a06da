#!/usr/bin/env node
import { Command, CommanderError } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { messageOf, UsageError, UserError } from '../../shared/errors.ts'
import { createCli } from './cli.ts'

const cli = createCli({ ...process.env })
const program = new Command('opencode-memory')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('Add --help to see how it is used.')
  .exitOverride()

for (const area of ['engine', 'status', 'projects', 'delivery', 'history', 'usage', 'repair', 'recall']) {
  const { existsSync } = await import('node:fs')
  if (existsSync(`${import.meta.dirname}/commands/${area}.ts`))
    (await import(`./commands/${area}.ts`)).register(program, cli)
}

// A reader such as `head` has had enough.
process.stdout.on('error', () => process.exit())

try {
  // Said outright, since under the app's shim commander would expect Electron's argument order.
  await program.parseAsync(process.argv.slice(2), { from: 'user' })
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && 2
  else {
    cli.note(error instanceof UserError || !(error instanceof Error) ? messageOf(error) : String(error.stack))
    process.exitCode = error instanceof UsageError ? 2 : 1
  }
}
