import type { Check } from '../../../shared/api/method.ts'
import { UserError } from '../../../shared/errors.ts'
import type { Config, Context } from '../../engine/context.ts'
import { builtinClient } from './builtin.ts'
import { checkRemote } from './check.ts'
import type { GraphitiClient } from './client.ts'
import { connectWriter, withReader } from './remote.ts'

/** Identifies the server, sending it no text, and gives its client. `signal` aborts all that the client does. */
export async function connectGraphiti(
  context: Context,
  config: Config = context.config(),
  signal?: AbortSignal,
): Promise<GraphitiClient> {
  if (config.graphitiApi === 'none') throw new UserError('Memory stays on this computer: no Graphiti is set up.')
  if (config.graphitiApi === 'builtin') {
    const { builtinAddress } = await import('../builtin/index.ts')
    return builtinClient(() => builtinAddress(context), signal)
  }
  return withReader(await connectWriter(config, signal), config, signal)
}

/** Tests the link to Graphiti. It writes nothing there. */
export async function checkGraphiti(context: Context, config: Config): Promise<Check[]> {
  if (config.graphitiApi === 'none') {
    return [{ name: 'Graphiti', result: 'ok', detail: 'None is used: memory stays on this computer.' }]
  }
  if (config.graphitiApi === 'builtin') return (await import('../builtin/index.ts')).checkBuiltin(context)
  return checkRemote(config)
}
