import type { Status } from '../../shared/api/overview.ts'

/** Shorter trouble passes unannounced. */
export const LASTING_MS = 120_000

/** A problem's own message can quote a server or a folder, so a notification has fixed words. */
function wording(code: string): string {
  if (/^(graphiti|builtin)\./.test(code)) return 'Turns are not reaching Graphiti. They are kept until they can.'
  if (/^(store|opencode)\./.test(code)) return "Some of OpenCode's history cannot be read."
  return 'Something needs your attention. Open the window to see what.'
}

/**
 * Returns a function that is given each new status and says what to tell the user: each lasting problem once, and
 * the end of a backfill. A problem that had lasted before `started` had its turn in an earlier run.
 */
export function alertTracker(started: number) {
  let problems = new Map<string, { since: number; told: boolean }>()
  let backfilling = false

  return (status: Status, now: number): { alerts: string[]; nextDue: number | null } => {
    const alerts = new Set<string>()
    problems = new Map(
      status.problems
        .filter(({ severity }) => severity !== 'notice')
        .map(({ code, since }) => [code, problems.get(code) ?? { since, told: started - since >= LASTING_MS }]),
    )
    for (const [code, problem] of problems) {
      if (problem.told || now - problem.since < LASTING_MS) continue
      problem.told = true
      alerts.add(wording(code))
    }

    if (status.running) {
      if (backfilling && !status.backfill) {
        alerts.add(`The backfill has ended.${status.totals.parked ? ' Some turns are parked.' : ''}`)
      }
      backfilling = status.backfill !== null
    }
    const due = [...problems.values()].filter(({ told }) => !told).map(({ since }) => since + LASTING_MS)
    return { alerts: [...alerts], nextDue: due.length ? Math.min(...due) : null }
  }
}
