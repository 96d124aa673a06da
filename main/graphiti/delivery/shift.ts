import type { Context } from '../../engine/context.ts'
import type { EpisodeRecord } from '../../memory/episodes.ts'
import { log, type LogStep } from '../../memory/log.ts'
import { listProjects } from '../../memory/projects.ts'
import type { Sqlite } from '../../memory/sqlite.ts'
import { serverKey } from '../address.ts'
import type { GraphitiClient } from '../clients/client.ts'
import { findTarget, type Route, type Target } from '../destination.ts'

/** What one step of delivery works with. The routes are those of the moment at which the step began. */
export interface Shift {
  context: Context
  memory: Sqlite
  client: GraphitiClient
  routes: Route[]
  now: () => number
  /** A `sync` is waiting, so time counts for more than a spare request. */
  awaited: boolean
  /** For what a server says, which may quote the text that it was given. */
  redact: (text: string) => string
}

/** The routes of the projects that are connected at this moment. */
export function openRoutes(context: Context, server: string): Route[] {
  const { memory } = context
  const routes = memory.snapshot(() =>
    listProjects(memory).flatMap((project) => {
      const connection = context.connection(project)
      return connection.connected ? [{ project, connection, target: findTarget(memory, server, connection.group) }] : []
    }),
  )
  for (const route of routes.filter(({ target }) => !target.id)) {
    memory.run(
      'INSERT OR IGNORE INTO destination (server, group_id) VALUES (?, ?)',
      serverKey(server),
      route.target.group,
    )
    route.target = findTarget(memory, server, route.target.group)
  }
  return routes
}

/**
 * Paused routes for projects that are no longer connected, as after a `sync` that ran out of time, but still have an
 * episode or a marker on its way.
 */
export function lingeringRoutes(context: Context, server: string, destinationIds: number[]): Route[] {
  return (destinationIds.length ? listProjects(context.memory) : []).flatMap((project) => {
    const connection = { ...context.connection(project), paused: true }
    const target = findTarget(context.memory, server, connection.group)
    return destinationIds.includes(target.id) ? [{ project, connection, target }] : []
  })
}

export const routeTo = (routes: Route[], destinationId: number) =>
  routes.find(({ target }) => target.id === destinationId)

export const canRead = (client: GraphitiClient, target: Target) => client.reads !== 'none' && target.readable !== 0

export function setReadable(memory: Sqlite, target: Target, readable: 0 | 1): void {
  if (target.readable !== readable) memory.run('UPDATE destination SET readable = ? WHERE id = ?', readable, target.id)
  target.readable = readable
}

export function logEpisode(
  memory: Sqlite,
  episode: Pick<EpisodeRecord, 'name' | 'session'>,
  status: LogStep['status'],
  cause: string,
): void {
  const projectId = memory.value<number>('SELECT project_id FROM session WHERE opencode_id = ?', episode.session)
  log(memory, { status, cause, projectId, session: episode.session, episode: episode.name })
}
