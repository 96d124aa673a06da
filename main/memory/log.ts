import type { LogEntry } from '../../shared/api/overview.ts'
import type { Sqlite } from './sqlite.ts'

export interface LogStep {
  status: LogEntry['status']
  /** Never session text, and redacted if it quotes a server. */
  cause: string
  projectId?: number
  session?: string
  episode?: string
}

export interface LogFilter {
  projectId?: number
  session?: string
  status?: string
  text?: string
  since?: number
  before?: number
  limit: number
}

const MOST_ENTRIES = 100_000

export function log(memory: Sqlite, step: LogStep): void {
  memory.run(
    'INSERT INTO log (time, status, project_id, session, episode, cause) VALUES (?, ?, ?, ?, ?, ?)',
    Date.now(),
    step.status,
    step.projectId ?? null,
    step.session ?? null,
    step.episode ?? null,
    step.cause,
  )
}

export function readLog(memory: Sqlite, filter: LogFilter): LogEntry[] {
  return memory.all<LogEntry>(
    `SELECT log.id, time, status, project.directory, log.session, session.title, episode, cause
     FROM log
     LEFT JOIN project ON project.id = log.project_id
     LEFT JOIN session ON session.opencode_id = log.session
     WHERE log.id < :before AND time >= :since
       AND (:project IS NULL OR log.project_id = :project)
       AND (:session IS NULL OR instr(log.session, :session) = 1)
       AND (:status IS NULL OR status = :status)
       AND (:text IS NULL OR instr(lower(concat_ws(' ', cause, title, log.session, episode)), lower(:text)))
     ORDER BY log.id DESC LIMIT :limit`,
    {
      before: filter.before ?? Number.MAX_SAFE_INTEGER,
      since: filter.since ?? 0,
      project: filter.projectId ?? null,
      session: filter.session ?? null,
      status: filter.status ?? null,
      text: filter.text ?? null,
      limit: filter.limit,
    },
  )
}

export function trimLog(memory: Sqlite, days: number): void {
  memory.run(
    'DELETE FROM log WHERE time < ? OR id <= (SELECT max(id) FROM log) - ?',
    Date.now() - days * 86_400_000,
    MOST_ENTRIES,
  )
}
