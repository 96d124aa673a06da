import { join } from 'node:path'
import { app } from 'electron'
import { builtPath } from '../engine/built.ts'

/** How OpenCode can start our command line, also when this app is not running. */
export function cliCommand(): string[] {
  if (!app.isPackaged) return [process.env.OPENCODE_MEMORY_NODE ?? 'node', builtPath('main', 'cli.js')]
  const { APPIMAGE } = process.env
  if (APPIMAGE) {
    // An AppImage is mounted somewhere new at each start, so its shim has no lasting path.
    const start = "require(require('path').join(process.execPath, '../resources/app.asar/out/main/cli.js'))"
    return ['env', 'ELECTRON_RUN_AS_NODE=1', APPIMAGE, '-e', start, '--', 'opencode-memory']
  }
  return [join(process.resourcesPath, 'bin', process.platform === 'win32' ? 'opencode-memory.cmd' : 'opencode-memory')]
}
