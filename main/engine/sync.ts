import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { UserError } from '../../shared/errors.ts'
import { serverKey } from '../graphiti/address.ts'
import { queueHistory } from '../graphiti/queue.ts'
import { EXTRACTION_PROBLEM, outstanding, STALLED_PROBLEM } from '../graphiti/report.ts'
import { askForRetry } from '../memory/outbox.ts'
import { listProblems } from '../memory/problems.ts'
import { listProjects, type Project } from '../memory/projects.ts'
import { choiceFor, connects } from './connections.ts'
import type { Context } from './context.ts'
import type { Engine } from './engine.ts'
import { liveRequests, REQUEST_LIFETIME, requestsNote, runningEngine, serverOf } from './runs.ts'
import { checkUsable } from './usable.ts'

export interface SyncWait {
  /** Without one, the wait ends soon after delivery meets a problem. */
  deadline?: number
  signal: AbortSignal
  onProgress(waiting: number): void
}

const POLL_MS = 50
/** How long a problem may last, with nothing delivered, before a wait without a deadline ends. */
const PATIENCE_MS = 5000
/** For a server that was there a moment ago: time for a restart, or for one slow episode. */
const RECOVERY_PATIENCE_MS = 20_000
/** Only a stored episode or marker disproves what an earlier run found, and that may first have to wait its turn. */
const OLD_PROBLEM_PATIENCE_MS = 45_000
/** Time for a running engine to take up this run's work, which its cap may allow. */
const HANDOVER_MS = 2000

/** The projects that a sync answers for: those connected for good, and its own. */
export function syncedProjects(context: Context): Project[] {
  return listProjects(context.memory).filter(
    (project) =>
      context.connection(project).connected &&
      (connects(context, context.run, project) || choiceFor(context.config(), project)?.connectedAt !== undefined),
  )
}

/** Throws if a running engine would send this run's work somewhere other than where this run was told to. */
export function checkSameDestination(context: Context): void {
  const engine = runningEngine(context)
  if (!engine) return
  const config = context.config()
  if (serverKey(engine.server) === serverKey(serverOf(config)) && engine.groupId === config.groupId) return
  const name = (server: string, group: string | null) => (group ? `${server} (group ${group})` : server)
  const [theirs, ours] = [name(engine.server, engine.groupId), name(serverOf(config), config.groupId)]
  throw new UserError(`The running engine sends to ${theirs}, not to ${ours}. Stop it, or use the same settings.`)
}

/** Delivers what is waiting, through the running engine if there is one. Returns why it ended early, if it did. */
export async function deliverAll(context: Context, wait: SyncWait): Promise<string | null> {
  const projects = syncedProjects(context)
  for (const project of projects) if (connects(context, context.run, project)) queueHistory(context, project)

  const id = randomUUID()
  const started = Date.now()
  const lastRequest = () => context.memory.value('SELECT max(id) FROM spend')
  const before = lastRequest()
  let engine: Engine | null = null
  let progress = { waiting: -1, time: started }
  try {
    // Counting a long queue costs more, and its end is further off.
    for (; !wait.signal.aborted; await sleep(Math.min(POLL_MS + progress.waiting, 1000))) {
      checkUsable(context.memory)
      const { waiting, blocked } = context.memory.snapshot(() => outstanding(context, projects))
      if (!waiting) return null
      if (waiting !== progress.waiting) {
        progress = { waiting, time: Date.now() }
        wait.onProgress(waiting)
      }
      if (blocked && (engine || !runningEngine(context) || Date.now() - started > HANDOVER_MS)) return blocked
      if (wait.deadline && Date.now() > wait.deadline) return 'The time ran out.'
      if (!wait.deadline && isStuck(context, started, progress.time, lastRequest() !== before))
        return 'Delivery is held up by a problem.'
      if (engine) continue
      if (runningEngine(context)) handOver(context, id)
      else engine = (await import('./engine.ts')).startEngine(context)
    }
    return 'Stopped.'
  } finally {
    await engine?.stop()
    setRequest(context, id, false)
  }
}

function isStuck(context: Context, started: number, lastProgress: number, hasSent: boolean): boolean {
  return listProblems(context.memory).some(({ code, severity, since }) => {
    if (severity === 'notice' || !/^(graphiti|builtin|memory)\./.test(code)) return false
    const storesNothing = code === STALLED_PROBLEM || code === EXTRACTION_PROBLEM
    let patience = storesNothing || hasSent ? RECOVERY_PATIENCE_MS : PATIENCE_MS
    if (storesNothing && since < started) patience = OLD_PROBLEM_PATIENCE_MS
    return Date.now() - Math.max(since, lastProgress) > patience
  })
}

function handOver(context: Context, id: string): void {
  checkSameDestination(context)
  const renewed = liveRequests(context).find((request) => request.id === id)?.renewed ?? 0
  if (Date.now() - renewed > REQUEST_LIFETIME / 3) setRequest(context, id, true)
  // The engine may be deep in a backoff from a server that is back by now.
  if (!renewed) askForRetry(context.memory)
}

function setRequest(context: Context, id: string, wanted: boolean): void {
  context.memory.transaction(() => {
    const requests = liveRequests(context).filter((request) => request.id !== id)
    if (wanted) requests.push({ ...context.run, id, renewed: Date.now() })
    requestsNote.write(context.memory, requests.length ? requests : null)
  })
}
