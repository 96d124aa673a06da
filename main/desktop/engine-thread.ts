import { setTimeout as sleep } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import { safeStorage } from 'electron'
import type { Status } from '../../shared/api/overview.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import { blockedStatus } from '../../shared/status.ts'
import { builtPath } from '../engine/built.ts'
import { settingsPath } from '../engine/paths.ts'
import { restartDelays } from '../engine/restart.ts'
import { storeOptions } from '../engine/settings-file.ts'
import { cliCommand } from './cli-command.ts'
import { connectPort } from './rpc.ts'
import type { DesktopSide, EngineSide, ThreadData } from './thread.ts'

export type EngineThread = ReturnType<typeof startEngineThread>

const STOP_MS = 10_000

/** Runs the engine in a worker thread, and starts it again whenever it dies. */
export function startEngineThread(onChange: () => void) {
  let port: ReturnType<typeof connectPort<EngineSide>> | null = null
  let failure = 'The engine stopped.'
  const nextDelay = restartDelays()
  let restart: NodeJS.Timeout | undefined
  let quitting = false

  const desktopSide: DesktopSide = {
    changed: onChange,
    async writeSettings(changes) {
      const { default: Store } = await import('electron-store')
      new Store({ ...storeOptions(settingsPath(process.env)), name: 'settings' }).set(changes)
    },
    seal: (secret) => safeStorage.encryptString(secret).toString('base64'),
    open: (sealed) => safeStorage.decryptString(Buffer.from(sealed, 'base64')),
  }

  function start(): void {
    const workerData: ThreadData = { cliCommand: cliCommand(), hasKeyring: hasKeyring() }
    const worker = new Worker(builtPath('main', 'worker.js'), {
      workerData,
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    })
    port = connectPort<EngineSide>(worker, desktopSide)
    worker.on('error', (error) => {
      console.error(error)
      failure = messageOf(error)
    })
    worker.on('exit', () => {
      port?.abandon(failure)
      port = null
      if (quitting) return
      restart = setTimeout(start, nextDelay())
      onChange()
    })
  }
  start()

  return {
    async call(name: string, input: unknown): Promise<unknown> {
      const answer = port ? port.call('call', name, input) : Promise.reject(new UserError(failure))
      // Where there is no status to be had, the reason is the status.
      return name === 'status' ? answer.catch(stoppedStatus) : answer
    },
    reconnect: () => void port?.call('reconnect').catch(() => {}),
    async stop(): Promise<void> {
      quitting = true
      clearTimeout(restart)
      await Promise.race([port?.call('stop').catch(() => {}), sleep(STOP_MS)])
    },
  }
}

function stoppedStatus(cause: unknown): Status {
  return blockedStatus({
    code: 'engine.stopped',
    severity: 'attention',
    message: messageOf(cause),
    remedy: 'It is tried again by itself. Until then nothing is read or sent.',
    since: Date.now(),
  })
}

/** Without a Linux keyring, safeStorage would only disguise the key. Asking on macOS would prompt for the Keychain. */
function hasKeyring(): boolean {
  return process.platform !== 'linux' || !['basic_text', 'unknown'].includes(safeStorage.getSelectedStorageBackend())
}
