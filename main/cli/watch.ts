import { EventEmitter, once } from 'node:events'
import { UserError } from '../../shared/errors.ts'
import { startEngine } from '../engine/engine.ts'
import { listProblems } from '../memory/problems.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import type { Cli } from './cli.ts'
import { problemLines } from './lines.ts'
import { stopSignal } from './signals.ts'
import { clock } from './table.ts'

export interface WatchOptions {
  all?: boolean
  ui?: boolean
  port: number
}

export async function watch(cli: Cli, directories: string[], options: WatchOptions): Promise<void> {
  const context = cli.context({ directories, all: options.all })
  context.config()
  const stop = once(stopSignal(), 'abort')
  const changes = new EventEmitter().on('change', logFollower(cli, context.memory)).setMaxListeners(0)
  const engine = startEngine(context, () => changes.emit('change'))
  if (!engine) {
    throw new UserError(`The app or another watch already runs on ${context.memory.path}. Use add or sync beside it.`)
  }
  try {
    const web = options.ui ? await (await import('./web.ts')).serveWindow(context, changes, options.port) : null
    if (web) process.stdout.write(`${web.url}\n`)
    cli.note(`Watching OpenCode.${web ? ' Open the address above in a browser.' : ''} Press Ctrl-C to stop.`)
    await stop
    web?.close()
  } finally {
    await engine.stop()
  }
}

/** Returns a function that prints the log entries and problems that have come since it was last called. */
function logFollower(cli: Cli, memory: Sqlite): () => void {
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
    const problems = listProblems(memory)
    for (const problem of problems) if (!shown.has(problem.code)) cli.note(problemLines(problem))
    shown = new Set(problems.map((problem) => problem.code))
  }
}
