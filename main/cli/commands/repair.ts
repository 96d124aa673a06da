import { type Command, Option } from 'commander'
import { parseLimit } from '../arguments.ts'
import type { Cli } from '../cli.ts'
import type { RepairOptions } from './repair-run.ts'

export function register(program: Command, cli: Cli): void {
  const folders = ['old', 'new', 'migrate', 'count']
  program
    .command('repair')
    .description('bring sessions along after their folder was moved or renamed')
    .addOption(
      new Option('--check', 'list the folders that are gone (the default)').conflicts([
        ...folders,
        'relink',
        'undo',
        'backup',
      ]),
    )
    .addOption(new Option('--relink', 'follow each repository to where it is now').conflicts([...folders, 'undo']))
    .option('--old <dir>', 'the folder that the sessions name, with its subfolders')
    .option('--new <dir>', 'the folder that they are to name')
    .option('--migrate', 'move only the latest sessions of --old, with their children')
    .option('--count <n>', 'how many sessions --migrate moves (default: 5)', parseLimit)
    .addOption(new Option('--undo', 'take back the latest repair').conflicts([...folders, 'backup']))
    .option('--dry-run', 'show what would change, and change nothing')
    .option('--backup', 'first make a full copy of each store that changes')
    .option('-y, --yes', 'do not ask')
    .option('--json', 'print JSON')
    .action(async (options: RepairOptions) => {
      const { repair } = await import('./repair-run.ts')
      await repair(cli, options)
    })
}
