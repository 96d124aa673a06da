import type { Status } from './api/overview.ts'
import { count } from './format.ts'
import type { Problem } from './problem.ts'

export type State = 'attention' | 'paused' | 'offline' | 'working' | 'idle'
export type StatusFacts = Omit<Status, 'state' | 'sentence'>

/** The one place that decides how things stand, so that the icon, the window and the CLI cannot disagree. */
export function summarize(facts: StatusFacts): Pick<Status, 'state' | 'sentence'> {
  const { problems, totals, destination, indexing } = facts
  const waiting = totals.queued + (destination.confirms ? totals.sent : 0)
  const queue = waiting ? ` ${count(waiting, 'turn')} waiting.` : ''

  const urgent = problems.find((problem) => problem.severity === 'attention')
  if (urgent) return { state: 'attention', sentence: urgent.message }
  if (facts.paused) return { state: 'paused', sentence: `Paused${pauseEnd(facts.paused)}.${queue}` }
  const offline = problems.find((problem) => problem.severity === 'offline')
  if (offline) return { state: 'offline', sentence: offline.message + queue }
  if (indexing) {
    return { state: 'working', sentence: `Reading history: ${indexing.done} of ${count(indexing.total, 'session')}.` }
  }
  if (destination.starting) return { state: 'working', sentence: destination.starting }
  if (destination.server === 'none') return { state: 'idle', sentence: 'Up to date. Memory stays on this computer.' }

  const connected = facts.projects.filter(({ connection }) => connection === 'connected' || connection === 'run')
  if (!connected.length) return { state: 'idle', sentence: 'No project is connected, so nothing is sent.' }
  if (!waiting) return { state: 'idle', sentence: 'Up to date.' }
  if (!facts.running) return { state: 'offline', sentence: `Not running.${queue}` }
  if (connected.every((project) => project.paused || !project.queued) && totals.queued === waiting) {
    return { state: 'paused', sentence: `${count(waiting, 'turn')} waiting in paused projects.` }
  }
  return { state: 'working', sentence: `Sending ${count(waiting, 'turn')}.` }
}

function pauseEnd(paused: true | number): string {
  if (paused === true) return ''
  return ` until ${new Date(paused).toLocaleString('en', { weekday: 'short', hour: 'numeric', minute: '2-digit' })}`
}

/** The status when the settings or the memory cannot be read at all. */
export function blockedStatus(problem: Problem): Status {
  const facts: StatusFacts = {
    running: false,
    paused: false,
    firstRun: false,
    indexing: null,
    destination: { server: 'none', kind: null, confirms: true, starting: null },
    budget: { used: 0, cap: null },
    backfill: null,
    totals: { sessions: 0, turns: 0, queued: 0, sent: 0, confirmed: 0, parked: 0 },
    projects: [],
    problems: [problem],
    recent: [],
  }
  return { ...summarize(facts), ...facts }
}
