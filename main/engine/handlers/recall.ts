import type { recall } from '../../../shared/api/recall.ts'
import { UserError } from '../../../shared/errors.ts'
import { currentDestination } from '../../graphiti/destination.ts'
import { askGraphiti, groupOf, searching } from '../../recall/facts.ts'
import { scopeOf } from '../../recall/scope.ts'
import type { Context } from '../context.ts'
import { projectAt } from '../locate.ts'
import type { Handlers } from './types.ts'

/** A person at the window waits longer than an agent does. */
const GRAPHITI_SECONDS = 20

function graphAt(context: Context, directory: string) {
  const project = projectAt(context, directory)
  const group = groupOf(context, project)
  if (group) return { group, scope: scopeOf(context, project, false) }
  throw new UserError(
    currentDestination(context).server === 'none'
      ? 'Memory stays on this computer, so there are no facts. Choose a Graphiti in the settings.'
      : `${project.name} is not connected, so Graphiti has no facts about it.`,
  )
}

export const handlers: Handlers<typeof recall> = {
  async facts(context, { directory, query, limit }) {
    const { group, scope } = graphAt(context, directory)
    const found = await askGraphiti(context, scope, GRAPHITI_SECONDS, searching([group], query, limit))
    return { ...found, facts: found.facts.slice(0, limit) }
  },

  neighbours(context, { directory, entity }) {
    const { group, scope } = graphAt(context, directory)
    return askGraphiti(context, scope, GRAPHITI_SECONDS, async (client) => client.neighbours?.(group, entity) ?? [])
  },

  connect: async (context, input) => (await import('../../recall/connect.ts')).connect(context, input),
}
