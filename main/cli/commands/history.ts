import type { Command } from 'commander'
import prettyBytes from 'pretty-bytes'
import { HIT_TYPES, ROLES, SESSION_ORDERS } from '../../../shared/api/history.ts'
import type { Input } from '../../../shared/api/index.ts'
import { UsageError } from '../../../shared/errors.ts'
import { choiceOption } from '../arguments.ts'
import type { Cli } from '../cli.ts'
import { clock, table } from '../table.ts'
import {
  acceptingAll,
  historyCommands,
  inputHere,
  inputOf,
  type ListOptions,
  nothingFound,
  withFormats,
  withPaging,
  withScope,
  withStore,
} from './history-options.ts'
import { hitsText, printRows, SESSION_COLUMNS } from './history-output.ts'

type SearchOptions = ListOptions<Pick<Input<'search'>, 'role' | 'type' | 'tools' | 'anyWord'>>

export function register(program: Command, cli: Cli): void {
  const command = historyCommands(program, cli)

  withFormats(
    withPaging(withScope(command('search <query...>', 'search the history, by default of this project')), '20'),
  )
    // A query may start with a dash, as `->` and `--force` do.
    .allowUnknownOption()
    .option('--tools', 'also scan tool output and reasoning, in the stores themselves')
    .option('--any-word', 'rank by any of the words, for a question in plain language')
    .addOption(choiceOption('--role <role>', 'only what the user, or the assistant, wrote', ROLES))
    .addOption(choiceOption('--type <type>', 'only this kind of text', HIT_TYPES))
    .action(async (words: string[], options: SearchOptions) => {
      const query = words.join(' ')
      if (!query.trim()) throw new UsageError('Say what to search for.')
      const option = words.length > 1 && words.find((word) => /^--[a-z]\S*$/.test(word) && !program.args.includes('--'))
      if (option) throw new UsageError(`There is no option ${option}. To search for it, put the whole query in quotes.`)
      const input = inputHere(options)
      const hits = await cli.call('search', { ...input, query })
      await printRows(cli, options, hits, () => hitsText(hits), await nothingFound(cli, 'matches', input))
    })

  withFormats(acceptingAll(withStore(command('dbs', "list OpenCode's stores")))).action(
    async (options: ListOptions) => {
      const stores = await cli.call('dbs', inputOf(options))
      const text = () =>
        table(
          [
            { title: 'Channel', value: (store) => store.channel },
            { title: 'Format', value: (store) => store.format },
            { title: 'Size', value: (store) => prettyBytes(store.bytes), align: 'right' },
            { title: 'Sessions', value: (store) => store.sessions, align: 'right' },
            { title: 'Path', value: (store) => store.path },
          ],
          stores,
        )
      await printRows(cli, options, stores, text, `No OpenCode store in ${cli.context().config().opencodeData}.`)
    },
  )

  withFormats(withPaging(withScope(command('projects', 'list the projects that have history')), 'all')).action(
    async (options: ListOptions) => {
      const projects = await cli.call('historyProjects', inputOf(options))
      const text = () =>
        table(
          [
            { title: 'Project', value: (project) => project.name, shrink: true },
            { title: 'Updated', value: (project) => clock(project.updated) },
            { title: 'Sessions', value: (project) => project.sessions, align: 'right' },
            { title: 'Turns', value: (project) => project.turns, align: 'right' },
            { title: 'Directory', value: (project) => project.directory, shrink: true },
          ],
          projects,
        )
      await printRows(cli, options, projects, text, 'No projects.')
    },
  )

  withFormats(withPaging(withScope(command('sessions', 'list sessions, by default of this project')), '50'))
    .addOption(choiceOption('--sort <order>', 'newest or largest first (default: updated)', SESSION_ORDERS))
    .action(async (options: ListOptions<Pick<Input<'sessions'>, 'sort'>>) => {
      const input = inputHere(options)
      const sessions = await cli.call('sessions', input)
      const text = () => table(SESSION_COLUMNS, sessions)
      await printRows(cli, options, sessions, text, await nothingFound(cli, 'sessions', input))
    })
}
