import { count } from '../../shared/format.ts'
import { catchUp } from '../engine/capture/index.ts'
import { projectStatuses } from '../engine/project-status.ts'
import { folderProblems } from '../engine/run-projects.ts'
import { readServers } from '../engine/servers.ts'
import { checkSameDestination, deliverAll, syncedProjects } from '../engine/sync.ts'
import { outstanding } from '../graphiti/report.ts'
import { listProblems } from '../memory/problems.ts'
import { findStores } from '../opencode/stores.ts'
import type { Cli } from './cli.ts'
import { problemLines } from './lines.ts'
import { stopSignal } from './signals.ts'

export interface SyncOptions {
  all?: boolean
  local?: boolean
  timeout?: number
  json?: boolean
}

const PROGRESS_MS = 2000
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

export async function sync(cli: Cli, directories: string[], options: SyncOptions): Promise<void> {
  const deadline = options.timeout && Date.now() + Math.min(options.timeout * 1000, LONGEST_TIMER_MS)
  const context = cli.context({ directories, all: options.all, waiting: true })
  context.config()
  if (!options.local) checkSameDestination(context)
  await catchUp(context)
  const timeUp = deadline ? AbortSignal.timeout(Math.max(0, Math.ceil(deadline - Date.now()))) : undefined
  const unread = await readServers(context, timeUp)
  const unusable = folderProblems(context)

  let reported = Date.now()
  function onProgress(waiting: number): void {
    if (Date.now() - reported < PROGRESS_MS) return
    reported = Date.now()
    cli.note(`${count(waiting, 'turn')} to go.`)
  }
  const endedEarly = options.local ? null : await deliverAll(context, { deadline, signal: stopSignal(), onProgress })

  const projects = syncedProjects(context)
  const { waiting, parked } = outstanding(context, projects)
  const undelivered = !options.local && waiting + parked > 0
  // With nothing left to deliver, a problem that Graphiti once had says nothing about this run.
  const problems = [...unusable, ...listProblems(context.memory)].filter(
    ({ code, severity }, at, all) =>
      all.findIndex((other) => other.code === code) === at &&
      (undelivered || !/^(graphiti|builtin)\./.test(code) || (severity === 'notice' && !options.local)),
  )
  const statuses = projectStatuses(context, projects)
  const total = (state: 'queued' | 'sent' | 'confirmed' | 'parked') =>
    statuses.reduce((sum, project) => sum + project[state], 0)
  const result = {
    turns: context.memory.value<number>('SELECT count(*) FROM turn')!,
    confirmed: total('confirmed'),
    sent: total('sent'),
    waiting,
    parked,
    problems,
  }

  for (const problem of problems) cli.note(problemLines(problem))
  const config = context.config()
  if (!result.turns && !config.opencodeDb && !findStores(config).length) {
    cli.note(`There is no OpenCode store in ${config.opencodeData}. If its data is elsewhere, set OPENCODE_HOME.`)
  }
  for (const url of unread) cli.note(`The time ran out before the OpenCode server at ${url} was read.`)
  if (endedEarly) cli.note(`${endedEarly} Nothing is lost: what is waiting goes on the next run.`)
  cli.print(options, result, () => {
    const indexed = `${count(result.turns, 'turn')} indexed`
    if (options.local) return `${indexed}.`
    if (!projects.length) return `${indexed}. No project is connected, so nothing was sent.`
    const states = (['confirmed', 'sent', 'queued', 'parked'] as const).filter((state, at) => !at || total(state))
    return `${indexed}; ${states.map((state) => `${total(state)} ${state}`).join(', ')}.`
  })
  const failed = problems.some(({ code, severity }) => severity === 'attention' || code.startsWith('store.locked'))
  if (undelivered || unread.length || failed) process.exitCode = 1
}
