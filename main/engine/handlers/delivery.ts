import type { delivery } from '../../../shared/api/delivery.ts'
import { UsageError, UserError } from '../../../shared/errors.ts'
import { cancelBackfill, estimateBackfill, startBackfill } from '../../graphiti/backfill.ts'
import { previewSession } from '../../graphiti/preview.ts'
import { forgetProject, forgetSession, reingest, requireConnected, retryParked } from '../../graphiti/take-back.ts'
import { findSession } from '../../memory/find-session.ts'
import { listProjects, projectById } from '../../memory/projects.ts'
import { projectAt } from '../locate.ts'
import type { Handlers } from './types.ts'

export const handlers: Handlers<typeof delivery> = {
  async backfill(context, { directory, dryRun, ...range }) {
    if ((range.since ?? -Infinity) >= (range.before ?? Infinity))
      throw new UsageError('"since" must be earlier than "before".')
    const projects = directory
      ? [projectAt(context, directory)]
      : listProjects(context.memory).filter((project) => context.connection(project).connected)
    if (!dryRun) {
      if (!projects.length)
        throw new UserError('No project is connected, so there is nothing to backfill. Connect one with "add".')
      for (const project of projects) requireConnected(context, project)
    }
    const estimate = await estimateBackfill(context, projects, range)
    if (!dryRun) startBackfill(context, projects, range)
    return estimate
  },

  cancelBackfill: (context, { directory }) => ({
    turns: cancelBackfill(context, directory ? [projectAt(context, directory)] : listProjects(context.memory)),
  }),

  preview(context, input) {
    const { memory } = context
    const session = findSession(memory, input.session)
    return memory.snapshot(() => previewSession(context, projectById(memory, session.projectId)!, session.id))
  },

  reingest(context, input) {
    const session = findSession(context.memory, input.session)
    return reingest(context, projectById(context.memory, session.projectId)!, session, input.dryRun)
  },

  forget(context, { session, directory, dryRun }) {
    if (session && !directory) return forgetSession(context, findSession(context.memory, session), dryRun)
    if (directory && !session) return forgetProject(context, projectAt(context, directory), dryRun)
    throw new UsageError('Name either a session or a folder to forget.')
  },

  retry: (context) => ({ episodes: retryParked(context) }),
}
