import { type Command, InvalidArgumentError } from 'commander'
import { VARIABLES } from '../../../shared/settings.ts'
import { fixedOptions } from '../../engine/config.ts'
import { parseCount, parseSeconds } from '../arguments.ts'
import type { Cli } from '../cli.ts'
import type { SyncOptions } from '../sync.ts'
import type { WatchOptions } from '../watch.ts'

function parsePort(typed: string): number {
  const port = parseCount(typed)
  if (port > 65_535) throw new InvalidArgumentError('Use a port up to 65535.')
  return port
}

export function register(program: Command, cli: Cli): void {
  function running(name: string, description: string): Command {
    const command = program
      .command(name)
      .description(description)
      .argument('[dir...]', 'projects to connect for this run, with all their history')
      .option('--all', 'connect every project for this run')
      // Delivery goes on when whatever read the log has gone.
      .hook('preAction', () => void process.stderr.on('error', () => {}))
    const flags = [
      ['--opencode-url <url>', VARIABLES.opencodeUrl],
      ['--graphiti-url <url>', VARIABLES.graphitiUrl],
      ['--group <id>', VARIABLES.groupId],
    ] as const
    for (const [flag, variable] of flags) {
      command.option(flag, `in place of ${variable}`, (value) => {
        if (!value.trim()) throw new InvalidArgumentError('It must not be empty.')
        fixedOptions({ [variable]: value }, flag.split(' ')[0])
        return (cli.env[variable] = value)
      })
    }
    return command
  }

  running('watch', 'capture and deliver until stopped')
    .option('--ui', 'serve the window to a browser, on loopback')
    .option('--port <n>', 'the port for --ui; 0 takes a free one', parsePort, 0)
    .action(async (directories: string[], options: WatchOptions) => {
      const { watch } = await import('../watch.ts')
      await watch(cli, directories, options)
    })

  running('sync', 'catch up, wait until everything is confirmed, and exit')
    .option('--local', 'only index; send nothing')
    .option('--timeout <seconds>', 'wait this long, and no longer, also for a server that is down', parseSeconds)
    .option('--json', 'print JSON')
    .action(async (directories: string[], options: SyncOptions) => {
      const { sync } = await import('../sync.ts')
      await sync(cli, directories, options)
    })
}
