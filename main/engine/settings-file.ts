import { readFileSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { messageOf, UsageError } from '../../shared/errors.ts'
import { type Settings, settings, takesNone, VARIABLES } from '../../shared/settings.ts'
import { validate } from './validate.ts'

/** Notepad starts a file with a byte order mark. */
const parseJson = (text: string) => JSON.parse(text.replace(/^\uFEFF/, '')) as Record<string, unknown>

/** The same for electron-store in the app and conf in the command line. The file may hold passwords. */
export function storeOptions(file: string) {
  return {
    cwd: dirname(file),
    configFileMode: 0o600,
    deserialize: parseJson,
    serialize: (value: unknown) => `${JSON.stringify(value, null, 2)}\n`,
  }
}

/** Returns a function that gives the saved settings, and reads the file again only after it has changed. */
export function settingsReader(file: string): () => Settings {
  let cached: { stamp: string; settings: Settings } | undefined
  return () => {
    const stat = statSync(file, { throwIfNoEntry: false })
    const stamp = `${stat?.ino} ${stat?.size} ${stat?.mtimeMs}`
    if (cached?.stamp !== stamp) {
      const saved = stat ? asMeant(readJson(file), file) : {}
      cached = { stamp, settings: validate(settings, saved, (path) => `In ${file}, ${path || 'the top level'}`) }
    }
    return cached.settings
  }
}

const loosely = (name: string) => name.toLowerCase().replace(/[_-]/g, '')
const KEYS = new Map([
  ...Object.keys(settings.shape).map((key) => [loosely(key), key] as const),
  ...Object.entries(VARIABLES).map(([key, variable]) => [loosely(variable), key] as const),
])

/** A key that nearly names a setting is refused: ignoring it would leave the default server or cap in force. */
function asMeant(saved: unknown, file: string): unknown {
  if (!saved || typeof saved !== 'object' || Array.isArray(saved)) return saved
  const entries = Object.entries(saved).map(([key, value]: [string, unknown]) => {
    const meant = KEYS.get(loosely(key)) ?? key
    if (meant !== key) throw new UsageError(`In ${file}, ${key} must be written ${meant}.`)
    return [key, value === 'none' && takesNone(key) ? null : value]
  })
  return Object.fromEntries(entries)
}

function readJson(file: string): unknown {
  try {
    return parseJson(readFileSync(file, 'utf8'))
  } catch (error) {
    // The parser's message can quote the file, and so a password. Its position is all that is safe to show.
    const cause = error instanceof SyntaxError ? `it is not JSON in UTF-8${positionIn(error)}` : messageOf(error)
    throw new UsageError(`Cannot read the settings in ${file}: ${cause}.`)
  }
}

function positionIn(error: SyntaxError): string {
  return / at position \d+.*$/.exec(error.message)?.[0] ?? ''
}
