import { fields, text, whole } from './json.ts'
import { type UndoMark, undoMark } from './message.ts'
import { sha1 } from './repository.ts'

/** A session without its messages. Nothing in it is redacted yet. */
export interface SessionHeader {
  id: string
  parent: string | null
  title: string
  directory: string
  /** OpenCode's id for the repository; null outside git. */
  repository: string | null
  worktree?: string
  created: number
  updated: number
  archived: boolean
  undo: UndoMark | null
}

/** From a session, and its project if known, as a 1.x or 2.x server or a legacy file gives them. */
export function sessionHeader(session: unknown, project?: unknown): SessionHeader {
  const info = fields(session)
  const time = fields(info.time)
  const directory = (text(info.directory) || text(fields(info.location).directory)).toWellFormed()
  const worktree = text(fields(project).worktree).toWellFormed() || undefined
  const projectId = text(info.projectID)
  // Outside git, 1.x has one project for all folders and 2.x one for each.
  const plain = worktree === '/' || ['', 'global', sha1(`directory:${worktree ?? directory}`)].includes(projectId)
  return {
    id: text(info.id),
    parent: text(info.parentID) || null,
    title: text(info.title),
    directory,
    repository: plain ? null : projectId,
    worktree,
    created: whole(time.created),
    updated: whole(time.updated),
    archived: !!time.archived,
    undo: undoMark(info.revert),
  }
}
