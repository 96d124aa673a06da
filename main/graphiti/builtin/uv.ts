import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { createInterface } from 'node:readline'
import { homeFolder } from '../../engine/paths.ts'
import { installFailed, noUv } from './obstacles.ts'

// An app started at login has a bare PATH, so these are the places that uv's installers use.
const UNDER_HOME = [
  '.local/bin',
  '.cargo/bin',
  '.nix-profile/bin',
  '.local/share/mise/shims',
  '.asdf/shims',
  'scoop/shims',
  'AppData/Local/Microsoft/WinGet/Links',
]
const SYSTEM_WIDE = [
  '/opt/homebrew/bin',
  '/usr/local/bin',
  '/opt/local/bin',
  '/home/linuxbrew/.linuxbrew/bin',
  '/snap/bin',
  '/run/current-system/sw/bin',
]

export function findUv(env: NodeJS.ProcessEnv): string | undefined {
  const onPath = (env.PATH ?? env.Path ?? '').split(delimiter).filter((folder) => isAbsolute(folder))
  return [...onPath, ...UNDER_HOME.map((folder) => join(homeFolder(env), folder)), ...SYSTEM_WIDE]
    .map((folder) => join(folder, process.platform === 'win32' ? 'uv.exe' : 'uv'))
    .find((file) => existsSync(file))
}

export interface UvRun {
  cwd: string
  env: NodeJS.ProcessEnv
  signal: AbortSignal
  /** Told what is being downloaded. */
  onDownload: (what: string) => void
}

export async function runUv(args: string[], { cwd, env, signal, onDownload }: UvRun): Promise<void> {
  signal.throwIfAborted()
  const uv = findUv(env)
  if (!uv) throw noUv()
  const child = spawn(uv, ['--color=never', ...args], {
    cwd,
    env,
    signal,
    stdio: ['ignore', 'ignore', 'pipe'],
    windowsHide: true,
  })
  let said = ''
  createInterface(child.stderr).on('line', (line) => {
    said += `${line}\n`
    if (line.startsWith('Downloading ')) onDownload(line.slice('Downloading '.length))
  })
  child.on('error', (error) => (said += `error: ${error.message}`))
  if ((await new Promise((resolve) => child.on('close', resolve))) === 0) return
  throw installFailed(
    said
      .slice(Math.max(0, said.search(/^(error|\s*×)/m)))
      .replace(/\s+/g, ' ')
      .trim(),
  )
}
