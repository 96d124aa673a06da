import { homedir } from 'node:os'
import { join, resolve, win32 } from 'node:path'
import { fileURLToPath } from 'node:url'

export function homeFolder(env: NodeJS.ProcessEnv): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir()
}

/** A path as people type or paste it. A Windows path stays as it is on any system, since a store may know it. */
export function absolutePath(typed: string, env: NodeJS.ProcessEnv): string {
  const path = typed.trim().replace(/^(["'])(.+)\1$/, '$2')
  if (path.startsWith('file:///')) return resolve(fileURLToPath(path))
  if (/^([a-z]:[\\/]|\\\\)/i.test(path)) return process.platform === 'win32' ? win32.resolve(path) : path
  return resolve(path.replace(/^~(?=$|[\\/])/, () => homeFolder(env)))
}

function pathFrom(env: NodeJS.ProcessEnv, variable: string, underHome: string): string {
  const value = env[variable]?.trim()
  return value ? absolutePath(value, env) : join(homeFolder(env), underHome)
}

export const configHome = (env: NodeJS.ProcessEnv) => pathFrom(env, 'XDG_CONFIG_HOME', '.config')
export const dataHome = (env: NodeJS.ProcessEnv) => pathFrom(env, 'XDG_DATA_HOME', '.local/share')
export const settingsPath = (env: NodeJS.ProcessEnv) => join(configHome(env), 'opencode-memory', 'settings.json')

/** XDG_DATA_HOME does not move it: a shell and an app started at login must find the same record of what was sent. */
export const memoryPath = (env: NodeJS.ProcessEnv) =>
  pathFrom(env, 'STATE_FILE', '.local/share/opencode-memory/state.db')
