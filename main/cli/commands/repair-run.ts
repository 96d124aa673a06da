import type { MissingFolder, RepairResult } from '../../../shared/api/repair.ts'
import { UsageError } from '../../../shared/errors.ts'
import { count } from '../../../shared/format.ts'
import type { Cli } from '../cli.ts'
import { plain, table } from '../table.ts'

export interface RepairOptions {
  relink?: boolean
  old?: string
  new?: string
  migrate?: boolean
  count?: number
  undo?: boolean
  dryRun?: boolean
  backup?: boolean
  yes?: boolean
  json?: boolean
}

const MIGRATED_BY_DEFAULT = 5

export async function repair(cli: Cli, options: RepairOptions): Promise<void> {
  const run = operation(cli, options)
  if (!run) {
    const missing = await cli.call('checkFolders', { away: true })
    return cli.print(options, missing, () => describeMissing(missing))
  }

  let result = await run(true)
  const sessions = count(new Set(result.moves.map((move) => move.session)).size, 'session')
  const applying = result.moves.length > 0 && !options.dryRun
  if (applying) {
    cli.note(describeMoves(result))
    if (!(await cli.confirm(`Move ${sessions}${options.undo ? ' back' : ''}?`, options))) {
      process.exitCode = 1
      return cli.note('Nothing was changed.')
    }
    result = await run(false)
  }
  cli.print(options, result, () => {
    if (!result.moves.length) return options.undo ? 'There is no repair to undo.' : 'There is nothing to relink.'
    if (!applying) return `${describeMoves(result)}\n\n${sessions} would move. Nothing was changed.`
    const done = options.undo
      ? `Moved ${sessions} back.`
      : `Moved ${sessions}. To take it back: opencode-memory repair --undo`
    return [...result.backups.map((copy) => plain(`Backup: ${copy}`)), done].join('\n')
  })
  if (!options.relink) return
  const left = (await cli.call('checkFolders', {})).filter((folder) => !folder.movedTo)
  if (left.length) cli.note(`\n${describeMissing(left)}`)
}

/** Undefined when the options ask only for the check. */
function operation(cli: Cli, options: RepairOptions): ((dryRun: boolean) => Promise<RepairResult>) | undefined {
  const { old, new: target, migrate, backup } = options
  if (options.undo) return (dryRun) => cli.call('undoRepair', { dryRun })
  if (options.relink) return (dryRun) => cli.call('relink', { dryRun, backup })
  if (options.count !== undefined && !migrate) throw new UsageError('--count goes with --migrate.')
  if (old === undefined && target === undefined && !migrate && !backup) return undefined
  if (old === undefined || target === undefined) throw new UsageError('Name both folders: --old DIR --new DIR.')
  const latest = migrate ? (options.count ?? MIGRATED_BY_DEFAULT) : undefined
  return (dryRun) => cli.call('moveSessions', { old, new: target, count: latest, dryRun, backup })
}

function describeMoves({ moves }: RepairResult): string {
  return table<(typeof moves)[number]>(
    [
      { title: 'SESSION', value: (move) => move.session },
      { title: 'TITLE', value: (move) => move.title, shrink: true },
      { title: 'FROM', value: (move) => move.from },
      { title: 'TO', value: (move) => move.to },
    ],
    moves,
  )
}

function describeMissing(missing: MissingFolder[]): string {
  if (!missing.length) return 'The folder of every session is there.'
  const entries = missing.map(({ directory, sessions, movedTo, guesses, away }) => {
    const state = away ? 'is on a drive that is not attached, or on another machine' : 'is gone'
    const places = movedTo ? [`  the same repository is at ${movedTo}`] : guesses.map((guess) => `  perhaps ${guess}`)
    return [`${directory} ${state} (${count(sessions, 'session')})`, ...places].join('\n')
  })
  const advice = [
    missing.some((folder) => folder.movedTo) && 'To follow the repositories: opencode-memory repair --relink',
    missing.some((folder) => !folder.movedTo) && 'To name a new place: opencode-memory repair --old DIR --new DIR',
  ]
  return plain([...entries, '', ...advice.filter(Boolean)].join('\n'))
}
