import type { Command } from 'commander'
import type { ProjectStatus } from '../../../shared/api/overview.ts'
import { UsageError, UserError } from '../../../shared/errors.ts'
import { count } from '../../../shared/format.ts'
import { isPaused } from '../../engine/config.ts'
import type { Cli } from '../cli.ts'
import { plain } from '../table.ts'

const NOT_REMOVED: Partial<Record<ProjectStatus['connection'], string>> = {
  run: 'stays connected until the run that names it ends.',
  excluded: 'is in an excluded folder, so it is not read. Remove that folder’s exclusion, or add this project.',
}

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
      const { project, result } = added
      const { group } = options
      cli.print(options, added, () => plain(addedText(project, result, group)))
      if (group && group.trim() !== project.group) {
        cli.note(`${group} is saved, and is used once no group is set for all projects (GRAPHITI_GROUP_ID).`)
      }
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
        const despite = name === 'remove' && NOT_REMOVED[project.connection]
        cli.print(options, project, () => plain(`${project.directory} ${despite || outcome}`))
        if (name === 'exclude') await noteBeneath(cli, project.directory)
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
      .option('--all', name === 'pause' ? 'every project, as without a folder' : 'also projects paused one by one')
      .action(async (directory: string | undefined, { all }: { all?: boolean }) => {
        if (all && directory) throw new UsageError('Give a folder or --all, not both.')
        await cli.call(name, { directory })
        if (all && name === 'resume') {
          await cli.context().updateSettings((saved) => ({
            projects: saved.projects.map((choice) => ({ ...choice, paused: undefined })),
          }))
        }
        cli.note(`Sending ${directory ? `for ${directory} ` : ''}is ${outcome}.`)
        if (name === 'resume') noteStillPaused(cli, directory)
      })
  }
}

function noteStillPaused(cli: Cli, directory: string | undefined): void {
  const config = cli.context().config()
  if (isPaused(config)) return cli.note('All sending is still paused. Run resume without a folder to end that.')
  for (const choice of directory ? [] : config.projects.filter(({ paused }) => paused)) {
    cli.note(`${choice.directory} stays paused. Resume it by name, or add --all.`)
  }
}

function addedText(project: ProjectStatus, result: string, group: string | undefined): string {
  const toEmptyGroup = group !== undefined && !project.confirmed && !project.sent
  const earlier = (result === 'connected' || toEmptyGroup) && project.turns > 0
  const offer = `\nIt has ${count(project.sessions, 'earlier session')}. To send them too, run backfill: it shows the cost first.`
  return `${project.directory} is ${result}, as group ${project.group}.${earlier ? offer : ''}`
}

async function noteBeneath(cli: Cli, directory: string): Promise<void> {
  const { projectsBeneath } = await import('../../memory/projects.ts')
  for (const project of projectsBeneath(cli.context().memory, directory)) {
    const { excluded } = cli.context().connection(project)
    cli.note(`Beneath it, ${project.directory} is ${excluded ? 'excluded too' : 'not excluded'}.`)
  }
}
