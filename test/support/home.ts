import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'

/**
 * A throwaway home folder, and an environment that knows nothing else. It names no server, and the default
 * addresses are replaced by ones where nothing can listen, so a test reaches only what it started.
 */
export function makeHome(variables = {}) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'memory-test-')))
  const opencodeData = join(path, '.local/share/opencode')
  mkdirSync(opencodeData, { recursive: true })
  return {
    path,
    opencodeData,
    memoryFile: join(path, '.local/share/opencode-memory/state.db'),
    settingsFile: join(path, '.config/opencode-memory/settings.json'),
    env: {
      PATH: process.env.PATH,
      HOME: path,
      USERPROFILE: path,
      TZ: 'UTC',
      // Shared, or every test would compile the command line anew.
      NODE_COMPILE_CACHE: join(import.meta.dirname, '../../node_modules/.cache/tests'),
      OPENCODE_API_URL: 'none',
      GRAPHITI_API_URL: 'http://127.0.0.1:0',
      OPENAI_BASE_URL: 'http://127.0.0.1:0/v1',
      ...variables,
    } as NodeJS.ProcessEnv,
    remove: () => rmSync(path, { recursive: true, force: true, maxRetries: 5 }),
  }
}

/** A home that is removed when the current test ends. */
export function testHome(variables = {}) {
  const home = makeHome(variables)
  onTestFinished(home.remove)
  return home
}
