import type { Config, Context, Service } from '../../engine/context.ts'
import { setProblems } from '../../memory/problems.ts'
import { supervise, tell } from './supervisor.ts'

/** Changes when the server has to be started again, and is null when it is not wanted. */
function fingerprint(config: Config): string | null {
  const { llmUrl, llmModel, sealedLlmKey, embedderUrl, embedderModel, databaseUrl } = config
  if (config.graphitiApi !== 'builtin') return null
  return JSON.stringify([llmUrl, llmModel, sealedLlmKey, embedderUrl, embedderModel, databaseUrl])
}

/** Runs the built-in Graphiti while the settings ask for it. */
export function startBuiltin(context: Context): Service {
  let wanted: string | null | undefined
  let run = new AbortController()
  let pause = new AbortController()
  let finished = Promise.resolve()

  function wake(): void {
    const config = context.config()
    const next = fingerprint(config)
    if (next === wanted) return
    wanted = next
    run.abort()
    const { signal } = (run = new AbortController())
    finished = finished.then(async () => {
      tell(() => setProblems(context.memory, 'builtin.', []))
      if (next) await supervise(context, config, signal, () => (pause = new AbortController()).signal)
    })
  }

  wake()
  return {
    wake,
    reconnect: () => pause.abort(),
    stop() {
      run.abort()
      return finished
    },
  }
}
