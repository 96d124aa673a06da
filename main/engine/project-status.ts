import type { Counts } from '../../shared/api/delivery.ts'
import type { ProjectStatus } from '../../shared/api/overview.ts'
import { deliveryReport } from '../graphiti/report.ts'
import type { Project } from '../memory/projects.ts'
import { choiceFor } from './connections.ts'
import type { Context } from './context.ts'
import { runningEngine } from './runs.ts'

const NO_COUNTS: Counts = { queued: 0, sent: 0, confirmed: 0, parked: 0 }

/** The most recently active first. */
export function projectStatuses(
  context: Context,
  projects: Project[],
  counts = deliveryReport(context, projects).counts,
): ProjectStatus[] {
  const sharedGroup = runningEngine(context)?.groupId
  const statuses = projects.map((project): ProjectStatus => {
    const { connected, excluded, group } = context.connection(project)
    const choice = choiceFor(context.config(), project)
    const saved = choice?.connectedAt !== undefined
    return {
      name: project.name,
      directory: project.directory,
      group: sharedGroup ?? group,
      connection: excluded ? 'excluded' : saved ? 'connected' : connected ? 'run' : 'unconnected',
      paused: choice?.paused ?? false,
      ...context.memory.get<Pick<ProjectStatus, 'sessions' | 'turns' | 'lastActive'>>(
        `SELECT count(*) AS sessions, (SELECT count(*) FROM turn WHERE project_id = :id) AS turns,
           max(updated) AS lastActive
         FROM session WHERE project_id = :id`,
        { id: project.id },
      )!,
      ...(counts.get(project.id) ?? NO_COUNTS),
    }
  })
  return statuses.sort((a, b) => (b.lastActive ?? Infinity) - (a.lastActive ?? Infinity) || 0)
}
