import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { UserError } from '../../shared/errors.ts'
import { settingsProblem } from '../engine/config.ts'
import type { Context } from '../engine/context.ts'
import { type Engine, startEngine } from '../engine/engine.ts'
import { explain } from '../engine/explain.ts'
import { restartDelays } from '../engine/restart.ts'
import { listProblems } from '../memory/problems.ts'
import type { Cli } from './cli.ts'
import { problemLines } from './lines.ts'
import { stopSignal } from './signals.ts'
import { clock } from './table.ts'

export interface WatchOptions {
  all?: boolean
  ui?: boolean
  port: number
}

/** Longer than the longest wait between restarts. */
const SAME_FAILURE_MS = 60_000

/** Runs the engine until stopped. If it fails, as on a full disk, it is started afresh. */
export async function watch(cli: Cli, directories: string[], options: WatchOptions): Promise<void> {
  const context = () => cli.context({ directories, all: options.all })
  const changes = new EventEmitter().setMaxListeners(0)
  context().config()
  const stop = stopSignal()

  function start(): Engine {
    const { memory } = context()
    const followLog = logFollower(cli, context())
    const engine = startEngine(context(), () => {
      followLog()
      changes.emit('change')
    })
    if (engine) return engine
    throw new UserError(`The app or another watch already runs on ${memory.path}. Use add or sync beside it.`)
  }

  const web = options.ui ? await (await import('./web.ts')).serveWindow(context, changes, options.port) : null
  const failures = new EventEmitter()
  process.removeAllListeners('uncaughtException').on('uncaughtException', (error) => failures.emit('failure', error))
  const nextDelay = restartDelays()
  const report = failureReporter(cli)
  try {
    let engine: Engine | undefined = start()
    if (web) process.stdout.write(`${web.url}\n`)
    cli.note(`Watching OpenCode.${web ? ' Open the address above in a browser.' : ''} Press Ctrl-C to stop.`)
    while (!stop.aborted) {
      try {
        engine ??= start()
        const [failure] = (await once(failures, 'failure', { signal: stop })) as [unknown]
        report(failure)
      } catch (error) {
        if (!stop.aborted) report(error)
      }
      await engine?.stop().catch(() => {}) // What made it fail can also keep it from tidying up.
      engine = undefined
      cli.close()
      await sleep(nextDelay(), null, { signal: stop }).catch(() => {})
    }
    await engine?.stop()
  } finally {
    web?.close()
  }
}

/** Returns a function that says why the engine failed. A cause that lasts is not repeated at every restart. */
function failureReporter(cli: Cli): (error: unknown) => void {
  let last = { text: '', time: 0 }
  return (error) => {
    const text = explain(error, cli.env)
    if (text !== last.text || performance.now() - last.time > SAME_FAILURE_MS) cli.note(text)
    last = { text, time: performance.now() }
  }
}

/** Returns a function that prints the log entries and problems that have come since it was last called. */
function logFollower(cli: Cli, context: Context): () => void {
  const { memory } = context
  let last = memory.value<number | null>('SELECT max(id) FROM log') ?? 0
  let shown = new Set<string>()
  return () => {
    const entries = memory.all<{ id: number; time: number; status: string; session: string | null; cause: string }>(
      "SELECT id, time, status, session, cause FROM log WHERE id > ? AND status <> 'problem' ORDER BY id",
      last,
    )
    for (const { id, time, status, session, cause } of entries) {
      cli.note([clock(time, { seconds: true }), status, session, cause].filter(Boolean).join('  '))
      last = id
    }
    const problems = [settingsProblem(context) ?? [], listProblems(memory)].flat()
    for (const problem of problems) if (!shown.has(problem.code)) cli.note(problemLines(problem))
    shown = new Set(problems.map((problem) => problem.code))
  }
}
