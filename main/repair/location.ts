import { parse, relative, sep } from 'node:path'
import type { Sqlite } from '../memory/sqlite.ts'
import { isBeneath, spelling } from '../opencode/folders.ts'
import { currentId, type Repository, repositoryAt, sha1 } from '../opencode/repository.ts'
import { sessionHeader } from '../opencode/session.ts'
import { columnsOf, type Location, type SessionRow } from './store-sessions.ts'

/** A row of OpenCode's `project` table, for a folder in which it has not run yet. */
export interface NewProject {
  id: string
  worktree: string
  vcs: 'git' | null
}

export function isRepositoryRow({ project, directory, worktree }: SessionRow): boolean {
  return sessionHeader({ projectID: project, directory }, { worktree }).repository !== null
}

/** The top of the checkout in which a session ran. `project.worktree` is only that of the first checkout ever seen. */
export function topOf(row: SessionRow): string {
  const { directory, path, worktree } = row
  if (!isRepositoryRow(row) || path === '') return directory
  if (path && directory.replaceAll('\\', '/').endsWith(`/${path}`)) return directory.slice(0, -path.length - 1)
  return worktree && isBeneath(spelling(directory), spelling(worktree)) ? worktree : directory
}

/** OpenCode stores paths with forward slashes on every system. */
const stored = (path: string) => path.replaceAll(sep, '/')

/** Gives the columns that OpenCode itself would write for a session of this store in a folder on this disk. */
export function locator(db: Sqlite) {
  const hasPath = columnsOf(db, 'session').includes('path')
  const knowsRemotes = columnsOf(db, 'project_directory').length > 0
  const repositories = new Map<string, Repository | undefined>()

  function repositoryId(repository: Repository, row: SessionRow): string | undefined {
    // If the id is to change, OpenCode changes it for all the sessions that have the cached one.
    if (repository.cachedId === row.project) return row.project
    return knowsRemotes ? currentId(repository) : (repository.cachedId ?? repository.rootCommit())
  }

  return (row: SessionRow, folder: string): { location: Location; project: NewProject } => {
    if (!repositories.has(folder)) repositories.set(folder, repositoryAt(folder))
    const repository = repositories.get(folder)
    const id = repository && repositoryId(repository, row)
    const directory = stored(folder)
    const project: NewProject = id
      ? { id, worktree: stored(repository.home), vcs: 'git' }
      : row.table === 'session_v2' && !repository
        ? { id: sha1(`directory:${folder}`), worktree: directory, vcs: null }
        : { id: 'global', worktree: '/', vcs: null }
    const top = repository?.root ?? (project.id === 'global' ? parse(folder).root : folder)
    const path = row.table === 'session_v2' || hasPath ? stored(relative(top, folder)) : null
    return { location: { directory, project: project.id, path }, project }
  }
}
