import { setImmediate as breathe } from 'node:timers/promises'
import type { Estimate } from '../../shared/api/delivery.ts'
import { count } from '../../shared/format.ts'
import type { Context } from '../engine/context.ts'
import { BACKFILL_SHARE, usedToday } from '../memory/budget.ts'
import { log } from '../memory/log.ts'
import { backfilledNote, dropUnsent } from '../memory/outbox.ts'
import type { Project } from '../memory/projects.ts'
import { priceOf } from '../prices.ts'
import { estimateEpisode } from './cost.ts'
import { contextSize, currentDestination, likelyKind, USUAL_PACE_MS } from './destination.ts'
import { bodyOf } from './episode-text.ts'
import { bySession, planEpisodes, sessionFacts } from './plan.ts'
import { queueBackfill, turnsLacking } from './queue.ts'

interface Range {
  since?: number
  before?: number
}

/** Packs the turns as delivery would, so that the figures are those of the real episodes. */
export async function estimateBackfill(context: Context, projects: Project[], range: Range): Promise<Estimate> {
  const { memory } = context
  const { routeOf, facts } = currentDestination(context)
  const server = { kind: likelyKind(context), keepsTime: facts?.keepsTime }
  const { llmModel: model, dailyTokens, includeToolOutput } = context.config()
  const sum = { sessions: 0, turns: 0, episodes: 0, bytes: 0, input: 0, output: 0 }
  for (const route of projects.map(routeOf)) {
    let earlier = contextSize(memory, route.target)
    memory.snapshot(() => {
      for (const [rowId, turnIds] of bySession(turnsLacking(context, route, range))) {
        sum.sessions++
        sum.turns += turnIds.length
        for (const { head, parts, bytes } of planEpisodes(
          context,
          route.target.id,
          sessionFacts(memory, rowId),
          turnIds,
        )) {
          const { input, output } = estimateEpisode(server, bodyOf(head, parts, includeToolOutput), earlier++)
          sum.episodes++
          sum.bytes += bytes
          sum.input += input
          sum.output += output
        }
      }
    })
    // In the app this thread also captures.
    await breathe()
  }
  const { input, output, ...amounts } = sum

  const tokens = input + output
  const daily = Math.max(1, (dailyTokens ?? Infinity) * BACKFILL_SHARE)
  return {
    ...amounts,
    tokens,
    cost: await priceOf(memory, model, { input, output }),
    model,
    seconds: Math.ceil((sum.episodes * (facts?.pace ?? USUAL_PACE_MS)) / 1000),
    days: tokens && Math.max(1, Math.ceil((tokens + Math.min(usedToday(memory, Date.now()), daily)) / daily)),
  }
}

export function startBackfill(context: Context, projects: Project[], range: Range): void {
  for (const route of projects.map(currentDestination(context).routeOf)) {
    const wanted = Math.max(Date.now(), route.connection.since)
    context.memory.transaction(() =>
      queueBackfill(context.memory, route.project, turnsLacking(context, route, range), wanted),
    )
  }
}

/** What is already sent is still confirmed. Returns how many turns left the queue. */
export function cancelBackfill({ memory }: Context, projects: Project[]): number {
  return memory.transaction(() => {
    let total = 0
    for (const project of projects) {
      const cancelled = memory.tuples<[number]>(
        "DELETE FROM outbox WHERE project_id = ? AND state = 'queued' AND backfill = 1 RETURNING turn_id",
        project.id,
      )
      for (const [turnId] of cancelled) dropUnsent(memory, turnId)
      total += cancelled.length
      const cause = `${count(cancelled.length, 'turn')} of a cancelled backfill`
      if (cancelled.length) log(memory, { status: 'withdrawn', projectId: project.id, cause })
    }
    if (!memory.value("SELECT 1 FROM outbox WHERE state = 'queued' AND backfill = 1"))
      backfilledNote.write(memory, null)
    return total
  })
}
