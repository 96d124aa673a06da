import { onTestFinished } from 'vitest'
import { cliHost } from '../../main/cli/host.ts'
import { createApi } from '../../main/engine/api.ts'
import { openContext } from '../../main/engine/open-context.ts'

/** The engine's context and API in this process, on a home's files. */
export function testContext(home, variables = {}) {
  const env = { ...home.env, ...variables }
  const context = openContext({ env, host: cliHost(env) })
  onTestFinished(() => context.memory.close())
  return { context, call: createApi(context) }
}
