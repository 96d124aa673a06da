// `npm start`: the tray app where it can run, and otherwise the same window in a browser.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { builtPath } from '../engine/built.ts'

const root = builtPath('..')
const given = process.argv.slice(2)

/** Resolves with the exit code, or null if a signal that we did not pass on ended the program. */
async function run(program: string, parameters: string[]): Promise<number | null> {
  const env = { ...process.env, OPENCODE_MEMORY_NODE: process.execPath }
  const child = spawn(program, parameters, { stdio: 'inherit', env })
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal))
  const [code] = (await once(child, 'exit')) as [number | null]
  return child.killed ? 0 : code
}

/** The package downloads its binary when first asked, and is loud about failing, so another process asks. */
function findElectron(): string | null {
  const asked = spawnSync(process.execPath, ['-p', 'require("electron")'], { cwd: root, timeout: 600_000 })
  const path = asked.stdout.toString().trim().split('\n').at(-1)!
  return asked.status === 0 && existsSync(path) ? path : null
}

/** Resolves with the app's exit code, or with the reason why it cannot run here. */
async function runTrayApp(): Promise<number | string> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return 'There is no display'
  const electron = findElectron()
  if (!electron) return 'There is no Electron binary'
  const started = performance.now()
  // Chromium refuses its sandbox to root.
  const code = await run(electron, [...(process.getuid?.() === 0 ? ['--no-sandbox'] : []), root, ...given])
  return code !== 0 && performance.now() - started < 10_000 ? 'Electron could not start' : (code ?? 1)
}

const outcome = await runTrayApp()
if (typeof outcome === 'number') process.exit(outcome)
console.error(`${outcome}, so the window is served to a browser instead (watch --ui).`)
process.exit((await run(process.execPath, [builtPath('main', 'cli.js'), 'watch', '--ui', ...given])) ?? 1)
