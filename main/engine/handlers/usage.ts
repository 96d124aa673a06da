import type { usage } from '../../../shared/api/usage.ts'
import { graphitiSpend } from '../../graphiti/report.ts'
import { filterOf } from '../../history/scope.ts'
import { usageOf } from '../../memory/usage.ts'
import type { Handlers } from './types.ts'

export const handlers: Handlers<typeof usage> = {
  async usage(context, { by, offset, limit, ...scope }) {
    const filter = filterOf(context, scope)
    const { totals, rows } = await usageOf(context.memory, by, filter)
    const { since, before, projectIds } = filter
    const graphiti = await graphitiSpend(context, { since, before, projectIds })
    return { totals, rows: rows.slice(offset, offset + limit), graphiti }
  },
}
