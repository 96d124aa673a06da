import type { Facts } from '../../shared/api/recall.ts'
import { UserError } from '../../shared/errors.ts'
import type { Config, Context } from '../engine/context.ts'
import { serverOf } from '../engine/runs.ts'
import type { GraphFact, GraphitiClient } from '../graphiti/clients/client.ts'
import { currentDestination, mayHoldForgotten } from '../graphiti/destination.ts'
import type { Project } from '../memory/projects.ts'
import { loadRedactor, type Redact } from '../redact/index.ts'
import type { Scope } from './scope.ts'
import { withSources } from './sources.ts'

/** Some of the facts found may be hidden, so more are asked for than are wanted. */
const SPARE = 10
const MOST_FACTS = 200

type Ask = (client: GraphitiClient, redact: Redact) => Promise<GraphFact[]>

/** The project's group, if the project is connected or an earlier run delivered some of it to this server. */
export function groupOf(context: Context, project: Project): string | undefined {
  const destination = currentDestination(context)
  const { connection, target } = destination.routeOf(project)
  if (destination.server === 'none' || connection.excluded) return undefined
  const sql = 'SELECT 1 FROM delivered WHERE destination_id = ? AND project_id = ? LIMIT 1'
  return connection.connected || context.memory.value(sql, target.id, project.id) ? target.group : undefined
}

/** A running engine may have other variables than this process. Our key is not for its server. */
function destinationConfig(context: Context): Config {
  const config = context.config()
  const { server } = currentDestination(context)
  if (server === serverOf(config)) return config
  if (server === 'builtin') return { ...config, graphitiApi: server }
  return { ...config, graphitiUrl: server, graphitiApi: 'detect', graphitiKey: null, graphitiReadUrl: null }
}

/** Asks Graphiti one thing, and gives the facts that the scope allows. */
export async function askGraphiti(context: Context, scope: Scope, seconds: number, ask: Ask): Promise<Facts> {
  const [{ connectGraphiti }, redact] = await Promise.all([import('../graphiti/clients/index.ts'), loadRedactor()])
  const deadline = AbortSignal.timeout(seconds * 1000)
  let client: GraphitiClient | undefined
  try {
    client = await connectGraphiti(context, destinationConfig(context), deadline)
    const unsure = scope.own && mayHoldForgotten(context.memory, currentDestination(context).routeOf(scope.own))
    // Others may write to the same group, and mask nothing.
    const facts = withSources(context.memory, scope, await ask(client, redact), !unsure).map((fact) => ({
      ...fact,
      text: redact(fact.text),
      replacedBy: fact.replacedBy && redact(fact.replacedBy),
    }))
    return { facts, hasGraph: client.neighbours !== undefined }
  } catch (error) {
    throw deadline.aborted ? new UserError(`Graphiti did not answer within ${seconds} seconds.`) : error
  } finally {
    void client?.close()
  }
}

/** The best facts of each group in turn. Only the built-in server answers an empty query, with its newest facts. */
export function searching(groups: string[], query: string, limit: number): Ask {
  return async (client, redact) => {
    const text = redact(query).trim()
    if (!text && client.kind !== 'builtin') return []
    const most = Math.min(limit + SPARE, MOST_FACTS)
    const lists = await Promise.all(groups.map((group) => client.searchFacts(group, text, most)))
    return Array.from({ length: most }, (_, rank) => lists.flatMap((list) => list[rank] ?? [])).flat()
  }
}
