import type { Command } from 'commander'
import type { ProjectStatus } from '../../../shared/api/overview.ts'
import { UserError } from '../../../shared/errors.ts'
import { count } from '../../../shared/format.ts'
import type { Cli } from '../cli.ts'
import { plain } from '../table.ts'

export function register(program: Command, cli: Cli): void {
  program
    .command('add')
    .description('connect a project: its turns are sent from now on')
    .argument('<dir>', 'any folder of the project')
    .option('--group <id>', 'its group in Graphiti, in place of the derived one')
    .option('--json', 'print JSON')
    .action(async (directory: string, options: { group?: string; json?: boolean }) => {
      const added = await cli.call('add', { directory, group: options.group })
      if (added.result === 'choose') {
        cli.print(options, added, () => plain(added.choices.map((project) => project.directory).join('\n')))
        throw new UserError(
          `${directory} is not a project itself, so nothing was connected. Add one of those beneath it.`,
        )
      }
      cli.print(options, added, () => plain(addedText(added.project, added.result)))
    })

  const disconnecting = [
    ['remove', 'disconnect a project, or lift its exclusion', 'is not connected. Its history stays searchable.'],
    ['exclude', 'never read a project, and purge what is indexed or queued', 'is excluded, and its history is purged.'],
  ] as const
  for (const [name, description, outcome] of disconnecting) {
    program
      .command(name)
      .description(description)
      .argument('<dir>', 'any folder of the project')
      .option('--json', 'print JSON')
      .action(async (directory: string, options: { json?: boolean }) => {
        const project = await cli.call(name, { directory })
        const running = project.connection === 'run' ? 'stays connected until the run that names it ends.' : outcome
        cli.print(options, project, () => plain(`${project.directory} ${running}`))
      })
  }

  const pausing = [
    ['pause', 'stop sending; capturing goes on', 'paused. Turns are still captured, and wait'],
    ['resume', 'send again', 'resumed'],
  ] as const
  for (const [name, description, outcome] of pausing) {
    program
      .command(name)
      .description(description)
      .argument('[dir]', 'only this project')
      .action(async (directory: string | undefined) => {
        await cli.call(name, { directory })
        cli.note(`Sending ${directory ? `for ${directory} ` : ''}is ${outcome}.`)
      })
  }
}

function addedText(project: ProjectStatus, result: string): string {
  const earlier = result === 'connected' && project.turns > 0
  const offer = `\nIt has ${count(project.sessions, 'earlier session')}. To send them too, run backfill: it shows the cost first.`
  return `${project.directory} is ${result}, as group ${project.group}.${earlier ? offer : ''}`
}
