import { dirname, join } from 'node:path'
import * as z from 'zod/mini'
import { messageOf, UsageError } from '../../shared/errors.ts'
import type { Problem } from '../../shared/problem.ts'
import { type OptionName, type Options, options, type Settings, takesNone, VARIABLES } from '../../shared/settings.ts'
import type { Config, Context } from './context.ts'
import { absolutePath, dataHome, memoryPath } from './paths.ts'
import { validate } from './validate.ts'

const variableOf: Partial<Record<string, string>> = VARIABLES

/** Turns a variable's text into what its option takes. Text that fits nothing stays, for the schema to refuse. */
function fromText(name: string, text: string): unknown {
  const word = text.trim().toLowerCase()
  if (name === 'graphitiApi') return word
  if (word === 'none' && takesNone(name)) return null
  if (name === 'dailyTokens') return Number(word.replace(/[_, ](?=\d{3}(\D|$))/g, ''))
  return name.endsWith('Seconds') ? Number(word) : text
}

export function parseOptions(values: Record<string, unknown>, label = (name: string) => name): Partial<Options> {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => {
      if (!Object.hasOwn(options.shape, name)) throw new UsageError(`There is no setting named ${name}.`)
      const schema: z.ZodMiniType = options.shape[name as OptionName]
      return [name, validate(schema, value, () => label(name))]
    }),
  )
}

/** The options that variables fix. An empty variable counts as unset. A bad value is blamed on `flag`, if one gave it. */
export function fixedOptions(env: NodeJS.ProcessEnv, flag?: string): Partial<Options> {
  const given = Object.entries(VARIABLES).filter(([, variable]) => env[variable]?.trim())
  const values = Object.fromEntries(given.map(([name, variable]) => [name, fromText(name, env[variable]!)]))
  return parseOptions(values, (name) => {
    const variable = variableOf[name]!
    const source = flag ?? variable
    // An address is shown only if it cannot hold a password.
    return env[variable]!.includes('@') ? source : `${source} (${JSON.stringify(env[variable])})`
  })
}

export function resolveConfig(settings: Settings, overrides: Partial<Options>, env: NodeJS.ProcessEnv): Config {
  const merged = { ...settings, ...overrides }
  return {
    ...merged,
    opencodeData: merged.opencodeHome ? absolutePath(merged.opencodeHome, env) : join(dataHome(env), 'opencode'),
    // Any other relative path starts from OpenCode's data folder, as it does for OpenCode.
    opencodeDb: merged.opencodeDb?.startsWith('~') ? absolutePath(merged.opencodeDb, env) : merged.opencodeDb,
    dataFolder: dirname(memoryPath(env)),
  }
}

export function isPaused({ paused }: Settings): boolean {
  return typeof paused === 'number' ? paused > Date.now() : paused
}

/** While there is one, we know neither what is excluded nor where to send, so everything waits. */
export function settingsProblem(context: Context): Problem | null {
  try {
    context.config()
    return null
  } catch (error) {
    const remedy = 'Correct it. Until then nothing is read or sent.'
    return { code: 'settings.broken', severity: 'attention', message: messageOf(error), remedy, since: Date.now() }
  }
}
