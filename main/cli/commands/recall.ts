import type { Command } from 'commander'
import type { ConfigChange } from '../../../shared/api/recall.ts'
import { absolutePath } from '../../engine/paths.ts'
import type { Cli } from '../cli.ts'
import { plain } from '../table.ts'

interface ConnectOptions {
  remove?: boolean
  dryRun?: boolean
  json?: boolean
}

function outcomeOf({ file, diff, applied }: ConfigChange, { remove }: ConnectOptions): string {
  if (!diff) return remove ? `Recall is not in ${file}.` : `Recall is already in ${file}.`
  if (!applied) return 'Nothing was changed, as this is a dry run.'
  return `Recall was ${remove ? 'removed from' : 'added to'} ${file}. It takes effect when OpenCode next starts.`
}

export function register(program: Command, cli: Cli): void {
  program
    .command('mcp')
    .description('serve recall to an agent over stdio (read-only); OpenCode starts this by itself after `connect`')
    .option('--directory <dir>', 'the folder that the agent works in', '.')
    .action(async ({ directory }: { directory: string }) => {
      const { serveRecall } = await import('../../recall/server.ts')
      serveRecall(cli, absolutePath(directory, cli.env))
    })

  program
    .command('connect')
    .description("add recall to OpenCode's config")
    .option('--remove', 'take it out again')
    .option('--dry-run', 'only show the change')
    .option('-y, --yes', 'accepted for scripts; there is no question to skip')
    .option('--json', 'print JSON')
    .action(async (options: ConnectOptions) => {
      const change = await cli.call('connect', { remove: options.remove, dryRun: options.dryRun })
      cli.print(options, change, () => plain(change.diff + outcomeOf(change, options)))
      if (!options.remove && cli.env.GRAPHITI_API_KEY) {
        cli.note('GRAPHITI_API_KEY is not written there. Save it in the settings, or set it where OpenCode starts.')
      }
    })
}
