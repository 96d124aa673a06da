import { count } from '../../../shared/format.ts'
import { clearProblem, type NewProblem, raiseProblem } from '../../memory/problems.ts'
import type { Sqlite } from '../../memory/sqlite.ts'
import type { Route } from '../destination.ts'
import { CAP_PROBLEM, PARKED_PROBLEM, STALLED_PROBLEM } from '../report.ts'

const UNCONFIRMED = 'graphiti.unconfirmed'

export function stalledProblem(since: number): NewProblem {
  const time = new Date(since).toTimeString().slice(0, 5)
  return {
    code: STALLED_PROBLEM,
    severity: 'attention',
    message: `Graphiti accepts episodes but has stored none since ${time}.`,
    remedy: "Restart it, and check its log and its LLM's key and quota. Nothing is lost: delivery goes on by itself.",
    action: 'retry',
  }
}

export function capProblem(cap: number, backfill: boolean, tooSmall: boolean): NewProblem {
  const reached = backfill ? 'The backfill has used its share of' : 'Sending has reached'
  return {
    code: CAP_PROBLEM,
    severity: tooSmall && cap ? 'attention' : 'offline',
    message: tooSmall
      ? `The daily cap of ${count(cap, 'token')} is too small for the next episode.`
      : `${reached} the daily cap of ${count(cap, 'token')}.`,
    remedy: `${tooSmall ? 'Raise' : 'It goes on tomorrow. To go on now, raise'} the cap in the settings or with GRAPHITI_DAILY_TOKENS.`,
    action: 'settings',
  }
}

/** Clears what a failed request raised, except the problems in `lasting`. */
export function clearServerProblems(memory: Sqlite, lasting: string[]): void {
  for (const [code] of memory.tuples<[string]>("SELECT code FROM problem WHERE code LIKE 'graphiti.%'")) {
    if (code !== UNCONFIRMED && !lasting.includes(code)) clearProblem(memory, code)
  }
}

/** Keeps the problems that follow from the state of episodes in line with it. */
export function reviewEpisodes(memory: Sqlite, routes: Route[]): void {
  const targets = JSON.stringify(routes.map(({ target }) => target.id))
  const here = 'destination_id IN (SELECT value FROM json_each(?))'
  const parked = memory.value<number>(`SELECT count(*) FROM episode WHERE state = 'parked' AND ${here}`, targets)!
  if (!parked) clearProblem(memory, PARKED_PROBLEM)
  else {
    raiseProblem(memory, {
      code: PARKED_PROBLEM,
      severity: 'attention',
      message: `${count(parked, 'episode')} could not be delivered and ${parked === 1 ? 'is' : 'are'} parked.`,
      remedy: 'The log has the cause. Everything else goes on; `opencode-memory retry` tries again.',
      action: 'retry',
    })
  }

  if (!memory.value(`SELECT 1 FROM episode WHERE state = 'unchecked' AND ${here}`, targets))
    return clearProblem(memory, UNCONFIRMED)
  raiseProblem(memory, {
    code: UNCONFIRMED,
    severity: 'notice',
    message: 'This server cannot be read back, so each episode goes once and stays sent, never confirmed.',
    remedy:
      'For confirmation, set GRAPHITI_READ_URL to a REST server on the same database, use the one group that is named like FALKORDB_DATABASE, or point the built-in server at that database.',
  })
}
