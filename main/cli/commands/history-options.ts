import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Command, Option } from 'commander'
import type { Scope } from '../../../shared/api/usage.ts'
import { UserError } from '../../../shared/errors.ts'
import { absolutePath } from '../../engine/paths.ts'
import { listProblems } from '../../memory/problems.ts'
import { parseCount, parseLimit, parseTime } from '../arguments.ts'
import type { Cli } from '../cli.ts'

export interface OutputOptions {
  json?: boolean
  csv?: boolean
}
export type ListOptions<Own = unknown> = Scope &
  OutputOptions & { all?: boolean; limit?: number; offset?: number } & Own

/** Gives the function that adds a command which may be given `--db`. */
export const historyCommands = (program: Command, cli: Cli) => (usage: string, description: string) =>
  program
    .command(usage)
    .description(description)
    .hook('preAction', (called) => openStoreOption(cli, called.opts()))

export function withStore(command: Command): Command {
  return command
    .option('--db <file>', 'only this OpenCode store')
    .option('--channel <name>', 'only the store of this channel, such as latest or dev')
}

/** For a command that looks in every project anyway, so that a script can pass `--all` to all of them. */
export function acceptingAll(command: Command): Command {
  return command.addOption(new Option('--all').hideHelp())
}

export function withPeriod(command: Command): Command {
  return command
    .option('--since <time>', 'from this date, time or age (2027-01-31, 7d)', parseTime)
    .option('--before <time>', 'before this date, time or age', parseTime)
}

export function withScope(command: Command): Command {
  command
    .addOption(new Option('--all', 'every project').conflicts('project'))
    .option('--project <name-or-folder>', 'one project, with its worktrees and subfolders')
    .option('--directory <folder>', 'sessions that ran in this folder or beneath it')
    .option('--session <id>', 'one session; the start of its id is enough')
    .option('--archived', 'only archived sessions')
    .option('--no-archived', 'leave archived sessions out')
    .option('--subagent', "only subagents' sessions")
    .option('--no-subagent', "leave subagents' sessions out")
  return withStore(withPeriod(command))
}

export function withPaging(command: Command, fallback: string): Command {
  return command
    .option('--limit <n>', `show at most this many (default: ${fallback})`, parseLimit)
    .option('--offset <n>', 'skip this many first', parseCount)
}

export function withFormats(command: Command): Command {
  return command.option('--json', 'print JSON').addOption(new Option('--csv', 'print CSV').conflicts('json'))
}

/** The options that are input to the API. */
export function inputOf<Options extends OutputOptions & { all?: boolean; yes?: boolean }>(options: Options) {
  const { json: _json, csv: _csv, all: _all, yes: _yes, ...input } = options
  return input
}

/** As `inputOf`, but within the project of the working directory unless `--all` is given. */
export function inputHere<Options extends ListOptions>(options: Options) {
  return { ...inputOf(options), here: options.all ? undefined : process.cwd() }
}

/** Says where nothing was found, if that was only the default place. */
export async function nothingFound(cli: Cli, what: string, scope: Scope): Promise<string> {
  const project = (await import('../../history/scope.ts')).defaultProject(cli.context(), scope)
  return project ? `No ${what} in ${project.directory}. Add --all for every project.` : `No ${what}.`
}

/**
 * A store that we do not follow, such as a backup, is read into a memory of its own that ends with the command.
 * Looking into it then adds nothing to the history, the usage or the queue.
 */
export async function openStoreOption(cli: Cli, options: Pick<Scope, 'db'>): Promise<void> {
  if (options.db === undefined) return
  const typed = absolutePath(options.db, cli.env)
  // As with OPENCODE_DB, a bare name may be in OpenCode's data folder.
  const path = [typed, join(cli.context().config().opencodeData, options.db)].find((each) => existsSync(each))
  if (!path) throw new UserError(`There is no store at ${typed}. \`opencode-memory dbs\` lists OpenCode's.`)
  options.db = path
  const { storeAt } = await import('../../history/scope.ts')
  if (storeAt(cli.context(), path)) return
  if (statSync(path).isDirectory())
    throw new UserError(`${path} is a folder. Name a database file, such as opencode.db.`)
  cli.close()
  const folder = mkdtempSync(join(tmpdir(), 'opencode-memory-'))
  Object.assign(cli.env, { OPENCODE_DB: path, STATE_FILE: join(folder, 'state.db') })
  process.once('SIGINT', () => process.exit(130))
  process.once('exit', () => {
    cli.close()
    rmSync(folder, { recursive: true, force: true })
  })
  await cli.call('dbs', {})
  const problem = listProblems(cli.context().memory).find(({ code }) => code.startsWith('store.'))
  if (problem?.severity === 'notice') cli.note(problem.message)
  else if (problem) throw new UserError(problem.message)
}
