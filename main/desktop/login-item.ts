import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { app } from 'electron'
import { configHome } from '../engine/paths.ts'

const HIDDEN = '--hidden'

const autostartFile = () => join(configHome(process.env), 'autostart', 'opencode-memory.desktop')
/** Windows finds its entry only when asked with the same arguments. */
const command = () => ({
  path: process.env.APPIMAGE ?? process.execPath,
  args: app.isPackaged ? [HIDDEN] : [app.getAppPath(), HIDDEN],
})

export function startsAtLogin(): boolean {
  return process.platform === 'linux' ? existsSync(autostartFile()) : app.getLoginItemSettings(command()).openAtLogin
}

export function setStartsAtLogin(openAtLogin: boolean): void {
  if (process.platform !== 'linux') return app.setLoginItemSettings({ openAtLogin, ...command() })
  if (!openAtLogin) return rmSync(autostartFile(), { force: true })
  const { path, args } = command()
  const exec = [path, ...args].map(execArgument).join(' ')
  mkdirSync(dirname(autostartFile()), { recursive: true })
  writeFileSync(autostartFile(), `[Desktop Entry]\nType=Application\nName=${app.name}\nExec=${exec}\nTerminal=false\n`)
}

export function asksToStayHidden(argv: string[]): boolean {
  return argv.includes(HIDDEN)
}

/** macOS passes a login item no arguments. */
export function startedHidden(): boolean {
  return (
    asksToStayHidden(process.argv) || (process.platform === 'darwin' && app.getLoginItemSettings().wasOpenedAtLogin)
  )
}

/** A desktop entry unescapes twice: once as a string, and once as a command. */
function execArgument(argument: string): string {
  const quoted = `"${argument.replace(/["`$\\]/g, '\\$&')}"`
  return quoted.replaceAll('\\', '\\\\').replaceAll('%', '%%').replaceAll('\n', '\\n')
}
