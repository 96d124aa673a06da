import { HIDDEN } from '../../shared/api/settings.ts'
import { type OptionName, type Options, options } from '../../shared/settings.ts'
import { parseOptions } from './config.ts'

const PASSWORD_IN_URL = /(?<=:\/\/[^:/]*:).+(?=@)/

/** The options with passwords and keys hidden, as the window may see them. */
export function hideSecrets(values: Options): Options {
  const shown = Object.fromEntries(Object.keys(options.shape).map((name) => [name, values[name as OptionName]]))
  return {
    ...(shown as Options),
    opencodePassword: values.opencodePassword && HIDDEN,
    graphitiKey: values.graphitiKey && HIDDEN,
    databaseUrl: values.databaseUrl?.replace(PASSWORD_IN_URL, HIDDEN) ?? null,
    opencodeServers: values.opencodeServers.map((server) => ({ ...server, password: server.password && HIDDEN })),
  }
}

/** Validates options as typed in the window, and puts back the secrets that it never saw. */
export function readDraft(typed: Record<string, unknown>, current: Options): Partial<Options> {
  const draft = parseOptions(typed)
  if (draft.opencodePassword === HIDDEN) draft.opencodePassword = current.opencodePassword
  if (draft.graphitiKey === HIDDEN) draft.graphitiKey = current.graphitiKey
  if (draft.databaseUrl) {
    draft.databaseUrl = draft.databaseUrl.replace(HIDDEN, () => current.databaseUrl?.match(PASSWORD_IN_URL)?.[0] ?? '')
  }
  for (const server of draft.opencodeServers ?? []) {
    if (server.password !== HIDDEN) continue
    server.password = current.opencodeServers.find(({ url }) => url === server.url)?.password
  }
  return draft
}
