import type { Options, Settings } from '../../shared/settings.ts'
import type { Project } from '../memory/projects.ts'
import type { Sqlite } from '../memory/sqlite.ts'

/** The saved settings with flags and variables laid over them. */
export interface Config extends Settings {
  /** OpenCode's data folder, absolute. */
  opencodeData: string
  /** Our own folder: the one that holds the memory file. */
  dataFolder: string
}

/** What the settings, and the run, say about one project. */
export interface Connection {
  /** Its turns may be sent. */
  connected: boolean
  /** Connected by an argument or a variable, until that run ends. */
  forRun: boolean
  /** Turns that ended before this are sent only by a backfill. 0 for a run, which takes all history. */
  since: number
  /** This project, or everything, is paused. */
  paused: boolean
  excluded: boolean
  /** Turns created up to this time were forgotten; 0 if none. */
  forgottenAt: number
  group: string
  /** How long a session's newest turn is kept back; 0 while `sync` waits for it. */
  holdSeconds: number
}

/** Projects that are connected, with all their history, only while a process runs. */
export interface Run {
  directories: string[]
  all: boolean
  /** Someone is waiting for delivery, so no turn is held back. */
  waiting: boolean
}

/** What differs between the desktop app and the command line. */
export interface Host {
  /** Writes these top-level keys to the settings file. */
  writeSettings(changes: Partial<Settings>): Promise<void>
  /** The system's keyring, where there is one. */
  keyring?: { seal(secret: string): Promise<string>; open(sealed: string): Promise<string> }
  /** The program and arguments that start our command line. */
  cliCommand: string[]
}

/** What every part of the engine, and every handler of the API, works on. */
export interface Context {
  memory: Sqlite
  env: NodeJS.ProcessEnv
  host: Host
  settingsFile: string
  lockFile: string
  run: Run
  /** The settings as saved, without what variables fix. */
  saved(): Settings
  /** Follows the settings file, and is the same object until something changes. Throws while that file is broken. */
  config(): Config
  /** The config as it would be with these options, which are validated but not saved. */
  draftConfig(changes: Partial<Record<keyof Options, unknown>>): Config
  updateSettings(change: (saved: Settings) => Partial<Settings>): Promise<void>
  /** Cheap enough to ask for each session. */
  connection(project: Project): Connection
  llmKey(): Promise<string | null>
}

/** A part of the engine that keeps running. */
export interface Service {
  /** The settings or the memory changed. It is called often, so it must be cheap when there is nothing to do. */
  wake(): void
  /** The computer woke or its network changed: reconnect now, and forget any backoff. */
  reconnect(): void
  stop(): Promise<void>
}
