import type { ServerKind } from '../../shared/api/delivery.ts'
import type { Connection, Context } from '../engine/context.ts'
import { choiceFor } from '../engine/connections.ts'
import { runningEngine, serverOf } from '../engine/runs.ts'
import { note } from '../memory/notes.ts'
import type { Project } from '../memory/projects.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import { serverKey } from './address.ts'

/** A group on a server. */
export interface Target {
  /** 0 until something has been sent there. */
  id: number
  group: string
  /** 1 or 0 once it is known whether its episodes can be read back. */
  readable: number | null
  /** How many episodes of other writers it held when it was last listed. */
  others: number
}

/** Where one project's turns go, and on what terms. */
export interface Route {
  project: Project
  connection: Connection
  target: Target
}

/** What delivery has learned about the server that it used last. */
export interface ServerFacts {
  server: string
  kind: ServerKind
  keepsTime?: boolean
  reads: boolean
  /** Milliseconds an episode, as measured. */
  pace: number | null
}

export const serverNote = note<ServerFacts>('server')
/** What Graphiti's maintainers say to expect of an episode. */
export const USUAL_PACE_MS = 12_000

export function factsOf(memory: Sqlite, server: string): ServerFacts | null {
  const facts = serverNote.read(memory)
  return facts && serverKey(facts.server) === serverKey(server) ? facts : null
}

export function findTarget(memory: Sqlite, server: string, group: string): Target {
  const sql = 'SELECT id, group_id AS "group", readable, others FROM destination WHERE server = ? AND group_id = ?'
  return memory.get<Target>(sql, serverKey(server), group) ?? { id: 0, group, readable: null, others: 0 }
}

/** How many episodes a group holds, counted only as far as Graphiti takes them into a prompt. */
export function contextSize(memory: Sqlite, { id, others }: Target): number {
  return (
    others + memory.value<number>('SELECT count(*) FROM (SELECT 1 FROM episode WHERE destination_id = ? LIMIT 10)', id)!
  )
}

/** After a lost memory file, a group that has not been read yet may hold what was forgotten, unknown to us. */
export function mayHoldForgotten(memory: Sqlite, { project, connection, target }: Route): boolean {
  if (target.readable !== null) return false
  return Boolean(connection.forgottenAt || memory.value('SELECT 1 FROM withheld WHERE project_id = ?', project.id))
}

/** The running engine's destination if there is one, since this process may have other variables. */
export function currentDestination(context: Context) {
  const config = context.config()
  const { server, groupId } = runningEngine(context) ?? { server: serverOf(config), groupId: config.groupId }
  return {
    server,
    facts: factsOf(context.memory, server),
    routeOf: (project: Project): Route => {
      const group = groupId ?? choiceFor(config, project)?.group ?? project.defaultGroup
      return { project, connection: context.connection(project), target: findTarget(context.memory, server, group) }
    },
  }
}

/** For estimates. A server that was never contacted is taken for upstream's REST server. */
export function likelyKind(context: Context): ServerKind {
  const { server, facts } = currentDestination(context)
  const { graphitiApi } = context.config()
  if (server === 'builtin') return server
  return facts?.kind ?? (graphitiApi === 'mcp' || graphitiApi === 'episodes' ? graphitiApi : 'rest')
}
