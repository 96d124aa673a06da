import type { Settings } from '../../shared/settings.ts'

export interface ThreadData {
  cliCommand: string[]
  hasKeyring: boolean
}

/** What the engine's thread offers the main process. */
export type EngineSide = {
  call(name: string, input: unknown): Promise<unknown>
  reconnect(): void
  stop(): Promise<void>
}

/** What the main process offers the engine's thread: the parts that need Electron. */
export type DesktopSide = {
  changed(): void
  writeSettings(changes: Partial<Settings>): Promise<void>
  seal(secret: string): string
  open(sealed: string): string
}
