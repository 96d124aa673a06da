import type { Context } from '../engine/context.ts'
import { listProjects, type Project } from '../memory/projects.ts'

export interface SessionState {
  session: string
  projectId: number
  parent: string | null
  deleted: number | boolean
}

/** What may be recalled. It goes by the settings, so it holds even before capture has purged what they rule out. */
export interface Scope {
  /** The project being worked in, unless it is excluded or has no history yet. */
  own: Project | undefined
  /** Empty unless the user allows other projects. */
  others: Project[]
  /** Whether a session may be shown, as far as it had come by `time`. */
  shows(session: SessionState, time: number): boolean
}

export function scopeOf(context: Context, project: Project | undefined, withOthers: boolean): Scope {
  const others = withOthers ? listProjects(context.memory).filter(({ id }) => id !== project?.id) : []
  const forgottenUpTo = new Map<number, number>()
  for (const candidate of project ? [project, ...others] : others) {
    const { excluded, forgottenAt } = context.connection(candidate)
    if (!excluded) forgottenUpTo.set(candidate.id, forgottenAt)
  }
  const forgotten = new Set(context.config().forgottenSessions)
  return {
    own: project && forgottenUpTo.has(project.id) ? project : undefined,
    others: others.filter(({ id }) => forgottenUpTo.has(id)),
    // A subagent's work appears once, as its result in the parent's turn.
    shows: ({ session, projectId, parent, deleted }, time) =>
      !deleted && parent === null && !forgotten.has(session) && time > (forgottenUpTo.get(projectId) ?? Infinity),
  }
}
