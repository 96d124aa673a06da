import type { ProjectSummary, SESSION_ORDERS, SessionSummary } from '../../shared/api/history.ts'
import { type SessionFilter, sessionCondition } from './session-filter.ts'
import type { Sqlite } from './sqlite.ts'

export interface Page {
  sort?: (typeof SESSION_ORDERS)[number]
  limit: number
  offset?: number
}

const TURNS = '(SELECT count(*) FROM session_turn WHERE session_id = session.id)'
const ORDERS = {
  updated: 'updated DESC',
  created: 'session.created DESC',
  title: 'title COLLATE NOCASE',
  turns: `${TURNS} DESC`,
  cost: '(SELECT total(cost) FROM model_call WHERE session_id = session.id) DESC',
}

export function listSessions(memory: Sqlite, filter: SessionFilter, page: Page): SessionSummary[] {
  const { where, values } = sessionCondition(filter)
  const order = `${ORDERS[page.sort ?? 'updated']}, session.id DESC`
  // The page is picked first, from an index alone where it can be, so that skipped rows cost next to nothing.
  return memory
    .all<SessionSummary>(
      `SELECT opencode_id AS id, title, session.directory, project.name AS project, parent, session.created, updated,
         ${TURNS} AS turns, archived, deleted
       FROM session JOIN project ON project.id = project_id
       WHERE session.id IN (SELECT id FROM session WHERE ${where} ORDER BY ${order} LIMIT :limit OFFSET :offset)
       ORDER BY ${order}`,
      { ...values, limit: page.limit, offset: page.offset ?? 0 },
    )
    .map((session) => ({ ...session, archived: Boolean(session.archived), deleted: Boolean(session.deleted) }))
}

export function countSessions(memory: Sqlite, filter: SessionFilter): number {
  const { where, values } = sessionCondition(filter)
  return memory.value<number>(`SELECT count(*) FROM session WHERE ${where}`, values)!
}

/** Projects that have a session which passes the filter, with those sessions' turns, the most recently used first. */
export function summarizeProjects(memory: Sqlite, filter: SessionFilter): ProjectSummary[] {
  const { where, values } = sessionCondition(filter)
  return memory.all<ProjectSummary>(
    `SELECT name, project.directory, count(*) AS sessions, min(session.created) AS created, max(updated) AS updated,
       (SELECT count(DISTINCT turn_id) FROM session JOIN session_turn ON session_id = session.id
        WHERE project_id = project.id AND ${where}) AS turns
     FROM session JOIN project ON project.id = project_id WHERE ${where} GROUP BY project.id ORDER BY updated DESC`,
    values,
  )
}
