import { messageOf } from '../../../shared/errors.ts'
import type { NewProblem } from '../../memory/problems.ts'

/** A reason why the built-in Graphiti cannot run. */
export class Obstacle extends Error {
  problem: NewProblem
  /** Trying again is useless until the settings change. */
  lasting: boolean

  constructor(code: string, message: string, remedy: string, { inSettings = false, lasting = false } = {}) {
    super(message)
    const action = inSettings ? 'settings' : undefined
    this.problem = { code: `builtin.${code}`, severity: 'attention', message, remedy, action }
    this.lasting = lasting
  }
}

const KEPT = 'Turns are kept until then.'

export function noUv(): Obstacle {
  const commands: Partial<Record<NodeJS.Platform, string>> = {
    darwin: 'brew install uv',
    win32: 'winget install astral-sh.uv',
  }
  return new Obstacle(
    'uv',
    'The built-in Graphiti is installed with uv, which was not found on this computer.',
    `Run "${commands[process.platform] ?? 'pipx install uv'}", or see https://docs.astral.sh/uv. ${KEPT}`,
  )
}

export function noKey(url: string, variable: string): Obstacle {
  const where =
    variable === 'OPENAI_API_KEY' ? `Enter the key in the app's settings or set ${variable}` : `Set ${variable}`
  return new Obstacle(
    'key',
    `The built-in Graphiti has no key for ${new URL(url).host}.`,
    `${where}, or use a local model such as Ollama's. ${KEPT}`,
    { inSettings: true, lasting: true },
  )
}

export function keyLocked(error: unknown): never {
  const message = `The saved LLM key cannot be read from the system's keyring: ${messageOf(error)}`
  throw new Obstacle('key', message, `Unlock the keyring, or enter the key again. ${KEPT}`, { inSettings: true })
}

export function noEmbeddedBuild(): Obstacle {
  return new Obstacle(
    'database',
    'The embedded graph database has no build for this system. It needs macOS 15, or Linux with glibc 2.38 (Ubuntu 24.04, Debian 13).',
    `Run FalkorDB or Neo4j yourself and enter its address in the settings (GRAPHITI_DATABASE_URL), such as falkor://localhost:6379. ${KEPT}`,
    { inSettings: true, lasting: true },
  )
}

export function installFailed(said: string): Obstacle {
  return new Obstacle(
    'install',
    `The built-in Graphiti could not be installed: ${said}`,
    'Check the connection and the free disk space. Where uv cannot download Python, set UV_PYTHON to Python 3.12 or later. It is tried again by itself.',
  )
}

export function stopped(said: string, outsideDatabase: boolean): Obstacle {
  const check = outsideDatabase
    ? 'Check that the graph database runs, and its address and password in the settings.'
    : 'Check the free disk space and memory.'
  return new Obstacle('stopped', `The built-in Graphiti stopped: ${said}`, `${check} It is started again by itself.`, {
    inSettings: outsideDatabase,
  })
}
