import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import type { Config, Context } from '../../engine/context.ts'
import { startingNote } from '../../memory/notes.ts'
import { setProblems } from '../../memory/problems.ts'
import { loadRedactor } from '../../redact/index.ts'
import { runAdapter } from './adapter-process.ts'
import { endpoints } from './endpoints.ts'
import { install } from './install.ts'
import { keyLocked, Obstacle, stopped } from './obstacles.ts'

const FIRST_PAUSE_MS = 500
const LONGEST_PAUSE_MS = 120_000
/** A server that ran this long was not in a loop of crashes. */
const STEADY_MS = 60_000
/** A crash that a restart heals is no news. */
const QUIET_RESTARTS = 2

/** Keeps the built-in Graphiti running on these settings until `signal` aborts. `pauses` aborts to cut a pause short. */
export async function supervise(context: Context, config: Config, signal: AbortSignal, pauses: () => AbortSignal) {
  const { memory, env } = context
  const say = (doing: string | null) => tell(() => startingNote.write(memory, doing))
  let failures = 0
  while (!signal.aborted) {
    let readyAt = 0
    let obstacle: Obstacle
    try {
      const models = endpoints(config, await context.llmKey().catch(keyLocked), env)
      const database = await install(config, env, signal, say)
      say('Starting Graphiti…')
      const onReady = () => {
        readyAt = Date.now()
        tell(() => setProblems(memory, 'builtin.', []))
        say(null)
      }
      const said = await runAdapter({ config, env, settings: { ...models, database }, signal, onReady })
      obstacle = stopped(said, config.databaseUrl !== null)
    } catch (error) {
      obstacle = error instanceof Obstacle ? error : stopped(messageOf(error), false)
    }
    if (signal.aborted) break

    failures = readyAt && Date.now() - readyAt > STEADY_MS ? 1 : failures + 1
    if (readyAt && failures <= QUIET_RESTARTS) say('Starting Graphiti again…')
    else {
      const message = (await loadRedactor())(obstacle.message).slice(0, 600)
      tell(() => setProblems(memory, 'builtin.', [{ ...obstacle.problem, message }]))
      say(null)
    }
    const pause = obstacle.lasting ? 2 ** 31 - 1 : Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS)
    await sleep(pause, null, { signal: AbortSignal.any([signal, pauses()]) }).catch(() => (failures = 0))
  }
  say(null)
}

/** A memory file that cannot be written is the engine's to report, and no reason to end the server. */
export function tell(write: () => void): void {
  try {
    write()
  } catch {}
}
