import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { _electron } from 'playwright-core'
import { onTestFinished } from 'vitest'

export const ELECTRON: string = createRequire(import.meta.url)('electron')
export const APP_ENTRY = resolve(process.env.APP_OUT ?? 'out', 'main/desktop.js')

/** A display for one test. On Linux it is a private Xvfb, so that nothing opens on a developer's screen. */
export async function startDisplay(): Promise<{ DISPLAY?: string }> {
  if (process.platform !== 'linux') return {}
  const server = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1600x1000x24', '-nolisten', 'tcp'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  })
  onTestFinished(() => void server.kill())
  const [number] = await once(server.stdout, 'data')
  return { DISPLAY: `:${String(number).trim()}` }
}

/** Starts the built app in real Electron on a home. It is closed with the test. */
export async function launchApp(home, { env = {} as Record<string, string | undefined>, args = [] as string[] } = {}) {
  const fullEnv = { ...home.env, ...(env.DISPLAY ? {} : await startDisplay()), ...env }
  const app = await _electron.launch({
    executablePath: ELECTRON,
    args: ['--no-sandbox', '--disable-gpu', APP_ENTRY, ...args],
    env: fullEnv,
    colorScheme: null,
    timeout: 60_000,
  })
  onTestFinished(() => app.close())
  return { app, env: fullEnv }
}

/** The app with its window open. */
export async function openApp(home, options = {}) {
  const { app, env } = await launchApp(home, options)
  const page = await app.firstWindow()
  const resize = async (width: number, height: number) =>
    (await app.browserWindow(page)).evaluate((window, size) => window.setContentSize(...size), [width, height])
  return { app, page, env, resize }
}
