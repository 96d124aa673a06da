import * as z from 'zod/mini'
import { takes } from './method.ts'

export const SCREENS = ['overview', 'log', 'history', 'memory', 'usage', 'settings'] as const

/** What only the desktop app can do. In a browser these are not offered. */
export const desktop = {
  pickFolder: takes(() => ({})).returns<string | null>(),
  /** Reads whether the app starts at login, after setting it if `enabled` is given. */
  loginItem: takes(() => ({ enabled: z.optional(z.boolean()) })).returns<boolean>(),
  /** Opens the main window. `route` is a screen, then its query: `overview?backfill`. */
  openWindow: takes(() => ({ route: z._default(z.string().check(z.maxLength(500)), 'overview') })).returns<null>(),
  quit: takes(() => ({})).returns<null>(),
}
