import { realpathSync } from 'node:fs'
import type { Scope } from '../../shared/api/usage.ts'
import { UsageError, UserError } from '../../shared/errors.ts'
import type { Context } from '../engine/context.ts'
import { absolutePath, projectAt } from '../engine/locate.ts'
import { findSession, type FoundSession } from '../memory/find-session.ts'
import { listProjects, locateProject, type Project, projectsBeneath } from '../memory/projects.ts'
import type { SessionFilter } from '../memory/session-filter.ts'
import { folderKey, isBeneath, spelling, statOf } from '../opencode/folders.ts'
import { findStores, type StoreFile } from '../opencode/stores.ts'

/** Turns what the user typed into a filter. It never covers what is excluded or forgotten. */
export function filterOf(context: Context, scope: Scope): SessionFilter {
  const { project, directory, session, db, channel, archived, subagent, since, before } = scope
  if (since !== undefined && before !== undefined && since >= before) {
    throw new UsageError('The period is empty: since must be earlier than before.')
  }
  const local = defaultProject(context, scope)
  return {
    projectIds: (project === undefined ? local && [local] : projectsNamed(context, project))?.map(({ id }) => id),
    directories: directory === undefined ? undefined : directoriesIn(context, directory),
    session: session === undefined ? undefined : visibleSession(context, { session, db, channel }).opencodeId,
    sources: (db ?? channel) === undefined ? undefined : storesOf(context, scope).map(({ path }) => path),
    hidden: awaitingPurge(context),
    archived,
    subagent,
    since,
    before,
  }
}

export function defaultProject(context: Context, { here, project, directory, session }: Scope): Project | undefined {
  if (here === undefined || (project ?? directory ?? session) !== undefined) return undefined
  return locateProject(context.memory, absolutePath(here, context.env))
}

export function visibleSession(
  context: Context,
  scope: Pick<Scope, 'db' | 'channel'> & { session: string },
): FoundSession {
  const hidden = new Set(awaitingPurge(context))
  const paths = (scope.db ?? scope.channel) === undefined ? null : storesOf(context, scope).map(({ path }) => path)
  const inStore = (id: string) => !paths || sourcesOf(context, id).some((address) => paths.includes(address))
  return findSession(context.memory, scope.session, ({ id, opencodeId }) => !hidden.has(id) && inStore(opencodeId))
}

/** The paths of the stores, and addresses of the servers, in which a session was met. */
export function sourcesOf({ memory }: Context, opencodeId: string): string[] {
  return memory
    .tuples<[string]>(
      'SELECT address FROM source CROSS JOIN reading ON source_id = source.id WHERE opencode_id = ?',
      opencodeId,
    )
    .flat()
}

export function storesOf(context: Context, { db, channel }: Pick<Scope, 'db' | 'channel'>): StoreFile[] {
  const all = findStores(context.config())
  const picked = db === undefined ? undefined : storeAt(context, absolutePath(db, context.env))
  if (db !== undefined && !picked) throw new UserError(`${db} is not one of OpenCode's stores.`)
  const stores = (picked ? [picked] : all).filter(
    (store) => channel === undefined || store.channel.toLowerCase() === channel.toLowerCase(),
  )
  if (channel !== undefined && !stores.length) {
    const known = all.map((store) => store.channel).join(', ')
    throw new UserError(`No store has the channel "${channel}". There ${known ? `is: ${known}` : 'is no store'}.`)
  }
  return stores
}

export function storeAt(context: Context, path: string): StoreFile | undefined {
  const real = statOf(path) && realpathSync.native(path)
  return findStores(context.config()).find((store) => realpathSync.native(store.path) === real)
}

/** By name, or else by any of its folders. A folder that has held one repository after another names them all. */
function projectsNamed(context: Context, typed: string): Project[] {
  const isPath = /^[.~]+$|[\\/]/.test(typed)
  const all = listProjects(context.memory)
  const named = isPath ? [] : all.filter(({ name }) => name.toLowerCase() === typed.toLowerCase())
  const folders = [...new Set(named.map((project) => project.directory))]
  if (folders.length > 1) {
    throw new UserError(`${folders.length} projects are named ${typed}. Give the folder of one: ${folders.join(', ')}`)
  }
  if (named.length) return named
  try {
    const { directory } = projectAt(context, typed)
    return all.filter((project) => project.directory === directory)
  } catch (error) {
    const beneath = projectsBeneath(context.memory, absolutePath(typed, context.env))
    if (beneath.length) return beneath
    if (isPath || !(error instanceof UserError)) throw error
    throw new UserError(`No project is named ${typed}. \`opencode-memory projects\` lists them.`)
  }
}

function directoriesIn(context: Context, typed: string): string[] {
  const path = absolutePath(typed, context.env)
  const keys = [spelling(path), folderKey(path)]
  return context.memory
    .tuples<[string]>('SELECT DISTINCT directory FROM session')
    .flat()
    .filter((directory) => keys.some((key) => spelling(directory) === key || isBeneath(spelling(directory), key)))
}

/** A running engine purges a moment after the settings change. Until then, these sessions are still in the memory. */
function awaitingPurge(context: Context): number[] | undefined {
  const { projects, forgottenSessions } = context.config()
  const limits = (projects.some((choice) => choice.excluded || choice.forgottenAt) ? listProjects(context.memory) : [])
    .map((project) => ({ id: project.id, ...context.connection(project) }))
    .filter(({ excluded, forgottenAt }) => excluded || forgottenAt)
    .map(({ id, excluded, forgottenAt }) => [id, excluded ? Number.MAX_SAFE_INTEGER : forgottenAt])
  if (!limits.length && !forgottenSessions.length) return undefined
  const hidden = context.memory.tuples<[number]>(
    `WITH RECURSIVE forgotten (name) AS (
       SELECT value FROM json_each(?) UNION SELECT opencode_id FROM forgotten JOIN session ON parent = name
     )
     SELECT id FROM forgotten JOIN session ON opencode_id = name
     UNION SELECT session.id FROM json_each(?) JOIN session ON project_id = value ->> 0 AND updated <= value ->> 1`,
    JSON.stringify(forgottenSessions),
    JSON.stringify(limits),
  )
  return hidden.length ? hidden.flat() : undefined
}
