import type { Check } from '../../../shared/api/method.ts'
import type { GraphitiClient } from './client.ts'
import { GraphitiError } from './error.ts'
import { CHECK_GROUP, kindName } from './identify.ts'
import { connectWriter, type RemoteOptions, withReader } from './remote.ts'

const READ_BACK = 'Graphiti read-back'
const USE_READER = 'name a REST server on the same database (GRAPHITI_READ_URL)'
const USE_BUILTIN = 'use the built-in Graphiti on that database'

/** Tests a server of the user's own, with reads only. */
export async function checkRemote(options: RemoteOptions): Promise<Check[]> {
  const checks: Check[] = []
  let writer: GraphitiClient | undefined
  try {
    writer = await connectWriter(options)
    checks.push(identity(writer, options.graphitiUrl))
    checks.push(await readBack(await withReader(writer, options), options))
  } catch (error) {
    if (!(error instanceof GraphitiError)) throw error
    checks.push({
      name: writer ? READ_BACK : 'Graphiti',
      result: 'failed',
      detail: error.message,
      remedy: error.remedy,
    })
  } finally {
    await writer?.close()
  }
  return checks
}

function identity({ kind, keepsTime }: GraphitiClient, url: string): Check {
  const detail = `Found ${kindName(kind)} at ${url}.`
  if (kind !== 'mcp' || keepsTime) return { name: 'Graphiti', result: 'ok', detail }
  return {
    name: 'Graphiti',
    result: 'warning',
    detail: `${detail} This release dates episodes by their arrival, and spends several times the tokens of later ones.`,
    remedy: 'Upgrade it to a release after 1.0.2.',
  }
}

async function readBack(client: GraphitiClient, { graphitiReadUrl }: RemoteOptions): Promise<Check> {
  if (client.reads === 'none') {
    return {
      name: READ_BACK,
      result: 'warning',
      detail: 'This server cannot be read back, so each episode goes once and stays sent, never confirmed.',
      remedy: `For confirmation, ${USE_READER}, or ${USE_BUILTIN}.`,
    }
  }
  // The health routes are constants. A read shows whether the database answers.
  const { complete } = await client.list(CHECK_GROUP)
  if (complete) {
    const through = graphitiReadUrl ? ` through ${graphitiReadUrl}` : ''
    return { name: READ_BACK, result: 'ok', detail: `The database answers, and episodes are confirmed${through}.` }
  }
  return {
    name: READ_BACK,
    result: 'warning',
    detail: 'On FalkorDB, some versions of this server cannot list what they store. The first delivery finds out.',
    remedy: `If episodes stay sent, ${USE_READER}, use the one group named like FALKORDB_DATABASE, or ${USE_BUILTIN}.`,
  }
}
