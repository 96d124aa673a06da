import { existsSync } from 'node:fs'
import { type Command, Option } from 'commander'
import { type Resume, ROLES } from '../../../shared/api/history.ts'
import type { Input } from '../../../shared/api/index.ts'
import { messageOf, UsageError, UserError } from '../../../shared/errors.ts'
import { choiceOption } from '../arguments.ts'
import type { Cli } from '../cli.ts'
import { clock, plain, table } from '../table.ts'
import {
  acceptingAll,
  historyCommands,
  inputOf,
  type OutputOptions,
  withFormats,
  withPaging,
  withPeriod,
  withStore,
} from './history-options.ts'
import { inspectionText, partsText, printRows, SESSION_COLUMNS, shortId } from './history-output.ts'

type Options<Name extends 'messages' | 'parts' | 'inspect' | 'resumeSession'> = OutputOptions & Partial<Input<Name>>

const TUI_LOOKBACK_MS = 30 * 86_400_000
const VERSION_WAIT_MS = 10_000

/** The commands that look at one session. */
export function register(program: Command, cli: Cli): void {
  const command = historyCommands(program, cli)
  const ofSession = (name: string, description: string) =>
    acceptingAll(withStore(command(`${name} [session]`, description))).option(
      '--session <id>',
      'the session, as an option',
    )
  const listing = (name: string, description: string) =>
    withFormats(withPaging(withPeriod(ofSession(name, description)), 'all')).addOption(
      choiceOption('--role <role>', 'only those of the user, or of the assistant', ROLES),
    )
  const named = <Given extends OutputOptions & { session?: string }>(typed: string | undefined, options: Given) => {
    const session = typed ?? options.session
    if (session === undefined) throw new UsageError('Name a session. `opencode-memory sessions` lists them.')
    return { ...inputOf(options), session }
  }

  listing('messages', "list a session's messages").action(
    async (id: string | undefined, options: Options<'messages'>) => {
      const messages = await cli.call('messages', named(id, options))
      const text = () =>
        table(
          [
            { title: 'Message', value: (message) => shortId(message.id) },
            { title: 'Time', value: (message) => clock(message.time) },
            { title: 'Role', value: (message) => message.role },
            {
              title: 'Text',
              value: (message) => message.text.slice(0, 300) || (message.error ?? `(${message.parts.join(', ')})`),
              shrink: true,
            },
          ],
          messages,
        )
      await printRows(cli, options, messages, text, 'No messages.')
    },
  )

  listing('parts', "show a session's text, reasoning and tool calls in full")
    .option('--type <type>', 'only this type, such as text, reasoning or tool')
    .option('--message <id>', 'only the parts of this message')
    .action(async (id: string | undefined, options: Options<'parts'>) => {
      const parts = await cli.call('parts', named(id, options))
      await printRows(cli, options, parts, () => partsText(parts), 'No parts.')
    })

  ofSession('inspect', "show a session's models, cost, tools, todos, changed files and delivery")
    .option('--json', 'print JSON')
    .action(async (id: string | undefined, options: Options<'inspect'>) => {
      const inspection = await cli.call('inspect', named(id, options))
      cli.print(options, inspection, () => inspectionText(inspection))
    })

  withStore(command('latest', 'show the session that `opencode -c` would continue'))
    .addOption(new Option('--all', 'the newest of any project').conflicts(['project', 'directory']))
    .option('--directory <folder>', 'as if in this folder')
    .option('--project <name-or-folder>', 'in any folder of this project')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions & Input<'latest'> & { all?: boolean }) => {
      const directory = options.directory ?? (options.project || options.all ? undefined : process.cwd())
      const session = await cli.call('latest', { ...inputOf(options), directory })
      if (!session) {
        const place = directory ?? options.project ?? 'any project'
        const several = (options.db ?? options.channel) === undefined && (await cli.call('dbs', {})).length > 1
        const hint = several ? ' For another of its stores, add --channel; `opencode-memory dbs` lists them.' : ''
        throw new UserError(`OpenCode has no session to continue in ${place}.${hint}`)
      }
      if (Date.now() - session.updated > TUI_LOOKBACK_MS) {
        cli.note('It is over 30 days old, so only `opencode run -c` would continue it. `opencode-memory load` can.')
      }
      cli.print(options, session, () => table(SESSION_COLUMNS, [session]))
    })

  ofSession('load', 'resume a session in OpenCode, in its folder')
    .option('--fork', 'continue in a copy')
    .option('--dry-run', 'only print the command')
    .option('--json', 'with --dry-run, print JSON')
    .action(async (id: string | undefined, { dryRun, ...options }: Options<'resumeSession'> & { dryRun?: boolean }) => {
      const input = named(id, options)
      const usual = await cli.call('resumeSession', input)
      const { opencodeId } = (await import('../../history/scope.ts')).visibleSession(cli.context(), input)
      const { fitted } = await import('../../history/launch.ts')
      const fit = (askVersion: () => string) => fitted(usual, opencodeId, cli.env, askVersion)
      if (dryRun) {
        const resume = fit(() => '')
        return cli.print(options, resume, () => plain(resume.command))
      }
      const { sync: run } = (await import('cross-spawn')).default
      cli.close()
      const resume = fit(() => String(run('opencode', ['--version'], { timeout: VERSION_WAIT_MS }).stdout))
      process.exitCode = await runOpenCode(resume)
    })

  ofSession('export', "print a session's transcript")
    .addOption(choiceOption('--format <format>', '(default: markdown)', ['markdown', 'md', 'json']))
    .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
    .action(async (id: string | undefined, { format, ...options }: Options<'inspect'> & { format?: string }) => {
      const transcript = await cli.call('transcript', named(id, options))
      const { markdownOf } = await import('../../history/markdown.ts')
      cli.print({ json: options.json ?? format === 'json' }, transcript, () => plain(markdownOf(transcript)))
    })
}

async function runOpenCode(resume: Resume): Promise<number> {
  const cwd = resume.directory ?? undefined
  if (cwd && !existsSync(cwd)) {
    throw new UserError(`The session's folder ${cwd} is gone. If it moved, run \`opencode-memory repair --relink\`.`)
  }
  const { default: spawn } = await import('cross-spawn')
  // OpenCode takes PWD for its folder, where that is set.
  const env = { ...process.env, ...resume.variables, PWD: cwd ?? process.cwd() }
  const { status, error } = spawn.sync('opencode', resume.arguments, { cwd, env, stdio: 'inherit' })
  if (error) throw new UserError(`Cannot start OpenCode (${messageOf(error)}). Is \`opencode\` on your PATH?`)
  return status ?? 1
}
