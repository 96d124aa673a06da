import type { SessionHeader } from '../opencode/session.ts'
import type { Sqlite } from './sqlite.ts'

export interface SessionRow {
  id: number
  projectId: number
  parent: string | null
  title: string
  source: string
  updated: number
}

export function sessionRow(memory: Sqlite, opencodeId: string): SessionRow | undefined {
  return memory.get<SessionRow>(
    'SELECT id, project_id AS projectId, parent, title, source, updated FROM session WHERE opencode_id = ?',
    opencodeId,
  )
}

/** The title must already be redacted. A session that is seen again is no longer deleted. Returns its row's id. */
export function saveSession(memory: Sqlite, header: SessionHeader, projectId: number, source: string): number {
  return memory.value<number>(
    `INSERT INTO session (opencode_id, project_id, parent, title, directory, source, created, updated, archived)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET (project_id, title, directory, source, updated, archived, deleted) = (
       excluded.project_id, excluded.title, excluded.directory, excluded.source, excluded.updated, excluded.archived, 0)
     RETURNING id`,
    header.id,
    projectId,
    header.parent,
    header.title,
    header.directory,
    source,
    header.created,
    header.updated,
    Number(header.archived),
  )!
}

/** The project that a session had when it was last met, and whether it was left unread. */
export function lastStanding(memory: Sqlite, opencodeId: string): { projectId: number; withheld: number } | undefined {
  return memory.get(
    `SELECT project_id AS projectId, 0 AS withheld FROM session WHERE opencode_id = :id
     UNION ALL SELECT project_id, 1 FROM withheld WHERE opencode_id = :id`,
    { id: opencodeId },
  )
}

/** From now on no source can show, by lacking one of the session's present turns, that it was undone. */
export function disownTurns(memory: Sqlite, opencodeId: string): void {
  memory.run(
    'UPDATE session_turn SET source_id = 0 WHERE session_id = (SELECT id FROM session WHERE opencode_id = ?)',
    opencodeId,
  )
}
