import * as z from 'zod/mini'
import type { OptionName, Options } from '../settings.ts'
import { type Check, takes } from './method.ts'

/** Stands for a password or key in `SettingsView`. Sent back as it is, it keeps the saved one. */
export const HIDDEN = '••••••••'

export interface SettingsView {
  /** What is in force, with passwords and keys hidden. */
  values: Options
  /** Options that a variable has fixed: its name, and whether the saved value is the same. */
  fixed: Partial<Record<OptionName, { variable: string; saved: boolean }>>
  llmKey: 'saved' | 'variable' | 'missing'
  /** False without a system keyring, as under `watch --ui`. The key then comes from `OPENAI_API_KEY`. */
  canSaveLlmKey: boolean
  settingsFile: string
  memoryFile: string
}

/** Changed options as typed, and the LLM key. Each is validated by name, so that a message can name it. */
const draft = { values: z._default(z.record(z.string(), z.unknown()), {}), llmKey: z.optional(z.nullable(z.string())) }

export const settings = {
  settings: takes(() => ({})).returns<SettingsView>(),
  /** `offerBackfill` is set when the destination changed, since history is not sent there by itself. */
  saveSettings: takes(() => draft).returns<{ offerBackfill: boolean }>(),
  /** Saves the value that a variable gives, for starts that have no shell. */
  saveFixed: takes(() => ({ option: z.string() })).returns<null>(),
  finishFirstRun: takes(() => ({})).returns<null>(),
}

export const checks = {
  /** Tests one link with the settings as typed, saving nothing and sending no session text. */
  test: takes(() => ({ link: z.enum(['opencode', 'graphiti', 'llm']), ...draft })).returns<Check[]>(),
  doctor: takes(() => ({})).returns<Check[]>(),
}
