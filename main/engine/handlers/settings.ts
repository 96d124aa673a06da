import { HIDDEN, type settings } from '../../../shared/api/settings.ts'
import { UserError } from '../../../shared/errors.ts'
import { type OptionName, VARIABLES } from '../../../shared/settings.ts'
import { serverKey } from '../../graphiti/address.ts'
import { fixedOptions } from '../config.ts'
import type { Context } from '../context.ts'
import { hideSecrets, readDraft } from '../draft.ts'
import { serverOf } from '../runs.ts'
import type { Handlers } from './types.ts'

export const handlers: Handlers<typeof settings> = {
  settings(context) {
    const config = context.config()
    const fixed = Object.keys(fixedOptions(context.env)) as (keyof typeof VARIABLES)[]
    return {
      values: hideSecrets(config),
      fixed: Object.fromEntries(
        fixed.map((name) => [name, { variable: VARIABLES[name], saved: context.saved()[name] === config[name] }]),
      ),
      llmKey: context.env.OPENAI_API_KEY?.trim() ? 'variable' : config.sealedLlmKey ? 'saved' : 'missing',
      canSaveLlmKey: context.host.keyring !== undefined,
      settingsFile: context.settingsFile,
      memoryFile: context.memory.path,
    }
  },

  async saveSettings(context, { values, llmKey }) {
    const before = context.config()
    const draft = readDraft(values, before)
    const key = llmKey === undefined || llmKey === HIDDEN ? {} : { sealedLlmKey: await seal(context, llmKey?.trim()) }
    await context.updateSettings(() => ({ ...draft, ...key }))
    const after = context.config()
    const moved = serverKey(serverOf(after)) !== serverKey(serverOf(before)) || after.groupId !== before.groupId
    const connected = after.projects.some((choice) => choice.connectedAt !== undefined)
    return { offerBackfill: moved && connected && after.graphitiApi !== 'none' }
  },

  async saveFixed(context, { option }) {
    const fixed = fixedOptions(context.env)
    if (!Object.hasOwn(fixed, option)) throw new UserError(`No variable fixes ${option}.`)
    await context.updateSettings(() => ({ [option]: fixed[option as OptionName] }))
    return null
  },

  async finishFirstRun(context) {
    await context.updateSettings(() => ({ firstRunDone: true }))
    return null
  },
}

async function seal({ host }: Context, key: string | undefined): Promise<string | null> {
  if (!key) return null
  if (!host.keyring) throw new UserError('There is no system keyring to keep the key in. Set OPENAI_API_KEY instead.')
  return host.keyring.seal(key)
}
