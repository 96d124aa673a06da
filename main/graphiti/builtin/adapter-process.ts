import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Config } from '../../engine/context.ts'
import { builtinFolder, publishAddress, withdrawAddress } from './address.ts'
import { pythonIn } from './install.ts'

const STOP_GRACE_MS = 3000

function adapterEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // The libraries would act on these behind the settings' back.
  const inherited = Object.entries(env).filter(
    ([name]) => !/^(OPENAI|GRAPHITI|OPENCODE|PYTHON|OTEL|EMBEDDING)/i.test(name),
  )
  return {
    ...Object.fromEntries(inherited),
    GRAPHITI_TELEMETRY_ENABLED: 'false',
    // Graphiti would load any .env file above its folder, such as one in the user's home.
    PYTHON_DOTENV_DISABLED: '1',
    PYTHONUTF8: '1',
    OPENBLAS_NUM_THREADS: '1',
    // Text for a model on this computer must not leave it by way of a proxy.
    ...((env.HTTP_PROXY ?? env.http_proxy ?? env.ALL_PROXY ?? env.all_proxy) && {
      no_proxy: [env.no_proxy ?? env.NO_PROXY, 'localhost,127.0.0.1,::1'].filter(Boolean).join(','),
    }),
  }
}

interface AdapterRun {
  config: Config
  env: NodeJS.ProcessEnv
  /** As `Settings` in the adapter's shapes.py, but for the token. */
  settings: object
  signal: AbortSignal
  onReady: () => void
}

/**
 * Runs the adapter until it ends or is told to, and returns its last words. It lives only as long as the pipe to its
 * standard input, and its database only as long as it does, so nothing is left however this process ends.
 */
export async function runAdapter({ config, env, settings, signal, onReady }: AdapterRun): Promise<string> {
  signal.throwIfAborted()
  const folder = builtinFolder(config)
  const token = randomBytes(32).toString('base64url')
  const child = spawn(pythonIn(folder), [join(folder, 'adapter', 'main.py')], {
    cwd: folder,
    env: adapterEnvironment(env),
    // Out of reach of the terminal's Ctrl+C, which would look like a crash. On Windows this would open a console.
    detached: process.platform !== 'win32',
    windowsHide: true,
  })
  let said = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => (said = (said + text).slice(-4000)))
  child.on('error', (error) => (said = error.message))
  // A pipe that breaks is reported by the exit that broke it.
  child.stdin.on('error', () => {}).write(`${JSON.stringify({ ...settings, token })}\n`)
  // The database shares the pipe of standard error, so this waits for it too.
  const closed = new Promise<void>((resolve) => child.on('close', () => resolve()))
  const port = new Promise<string>((resolve) => createInterface(child.stdout).once('line', resolve))

  function stop(): void {
    child.stdin.end()
    setTimeout(() => child.kill('SIGKILL'), STOP_GRACE_MS).unref()
  }
  signal.addEventListener('abort', stop)
  try {
    const listening = await Promise.race([port, closed])
    if (listening && child.pid && !signal.aborted) {
      publishAddress(config, { url: `http://127.0.0.1:${listening}`, token }, child.pid)
      said = ''
      onReady()
      await closed
    }
  } finally {
    signal.removeEventListener('abort', stop)
    stop()
    await closed
    withdrawAddress(config)
  }
  return child.signalCode ? `it was ended by ${child.signalCode}` : lastWords(said) || `exit code ${child.exitCode}`
}

/** The last two lines, without the process id and time by which the same failure would look new. */
function lastWords(said: string): string {
  const lines = said.trim().split(/\r?\n/)
  return lines
    .slice(-2)
    .map((line) => line.replace(/^\d+:\w .*? [#*] /, ''))
    .join(' ')
}
