import type { Value } from './sqlite.ts'

/** Which sessions a listing or a search covers. Everything that is given must hold. */
export interface SessionFilter {
  projectIds?: number[]
  /** As the sessions spell them. */
  directories?: string[]
  /** A whole OpenCode id. */
  session?: string
  /** The paths of stores. */
  sources?: string[]
  parent?: string
  /** Row ids of sessions to leave out. */
  hidden?: number[]
  archived?: boolean
  deleted?: boolean
  subagent?: boolean
  /** The session was active at some time from `since` and before `before`. */
  since?: number
  before?: number
}

/** The filter as a condition on the `session` table. It names only what is asked, so that indexes stay usable. */
export function sessionCondition(filter: SessionFilter): { where: string; values: Record<string, Value> } {
  const conditions: string[] = []
  const values: Record<string, Value> = {}
  const add = (name: string, value: Value | boolean | undefined, condition: string) => {
    if (value === undefined) return
    values[name] = typeof value === 'boolean' ? Number(value) : value
    conditions.push(condition)
  }
  const list = (items?: unknown[]) => items && JSON.stringify(items)
  add('projects', list(filter.projectIds), 'session.project_id IN (SELECT value FROM json_each(:projects))')
  add('folders', list(filter.directories), 'session.directory IN (SELECT value FROM json_each(:folders))')
  add('session', filter.session, 'session.opencode_id = :session')
  add(
    'sources',
    list(filter.sources),
    `session.opencode_id IN (SELECT opencode_id FROM source JOIN reading ON source_id = source.id
     WHERE address IN (SELECT value FROM json_each(:sources)))`,
  )
  add('parent', filter.parent, 'session.parent = :parent')
  add('hidden', list(filter.hidden), 'session.id NOT IN (SELECT value FROM json_each(:hidden))')
  add('archived', filter.archived, '(session.archived != 0) = :archived')
  add('deleted', filter.deleted, '(session.deleted != 0) = :deleted')
  add('subagent', filter.subagent, '(session.parent IS NOT NULL) = :subagent')
  add('since', filter.since, 'session.updated >= :since')
  add('before', filter.before, 'session.created < :before')
  return { where: conditions.join(' AND ') || 'true', values }
}
