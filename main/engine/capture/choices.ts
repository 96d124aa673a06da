import { note } from '../../memory/notes.ts'
import { listProjects } from '../../memory/projects.ts'
import { isExcludedAt } from '../connections.ts'
import type { Context } from '../context.ts'

/** What must not be in the memory. */
interface Withholding {
  sessions: string[]
  /** Up to which time each project's history is kept out. */
  projects: [projectId: number, until: number][]
  /** The excluded folders, which may hold subagents of other projects. */
  folders: string[]
}

const FOREVER = Number.MAX_SAFE_INTEGER
const NOTHING: Withholding = { sessions: [], projects: [], folders: [] }
const appliedNote = note<Withholding>('withholding')

function wanted(context: Context): Withholding {
  const { projects, forgottenSessions } = context.config()
  const any = projects.some((choice) => choice.excluded || choice.forgottenAt)
  const limits = (any ? listProjects(context.memory) : []).map((project): [number, number] => {
    const { excluded, forgottenAt } = context.connection(project)
    return [project.id, excluded ? FOREVER : forgottenAt]
  })
  const folders = projects.filter((choice) => choice.excluded).map((choice) => choice.directory)
  return { sessions: forgottenSessions, projects: limits.filter(([, until]) => until), folders }
}

/** Purges what the settings now exclude or forget, and lets what they no longer do be read again. */
export async function applyChoices(context: Context): Promise<void> {
  const { memory } = context
  const applied = () => appliedNote.read(memory) ?? NOTHING
  if (JSON.stringify(wanted(context)) === JSON.stringify(applied())) return
  const { purgeProject, purgeSession, scrub } = await import('./purge.ts')
  const purged = memory.transaction(() => {
    const before = applied()
    const now = wanted(context)
    const sessions = now.sessions.map((id) => purgeSession(context, id, 'forgotten'))
    const limits = new Map(now.projects)
    const projects = listProjects(memory).map((project) => {
      const until = limits.get(project.id)
      if (!until || before.projects.some(([id, earlier]) => id === project.id && earlier === until)) return false
      return purgeProject(context, project, until, until === FOREVER ? 'excluded' : 'forgotten')
    })
    const strays = now.folders.length
      ? strayedSubagents(context).map((id) => purgeSession(context, id, 'excluded'))
      : []
    const lifted = before.projects.filter(([id, until]) => (limits.get(id) ?? 0) < until).map(([id]) => id)
    const stillForgotten = new Set(now.sessions)
    if (lifted.length || before.sessions.some((id) => !stillForgotten.has(id))) readAgain(context, lifted)
    appliedNote.write(memory, now)
    return [...sessions, ...projects, ...strays].includes(true)
  })
  if (purged) scrub(context)
}

function strayedSubagents(context: Context): string[] {
  return context.memory
    .tuples<[string, string]>(
      `SELECT session.directory, json_group_array(opencode_id) FROM session JOIN project ON project.id = project_id
       WHERE parent IS NOT NULL AND session.directory != project.directory GROUP BY 1`,
    )
    .flatMap(([directory, ids]) => (isExcludedAt(context, directory) ? (JSON.parse(ids) as string[]) : []))
}

/** Every withheld session is judged again, which costs only a look at its header. */
function readAgain({ memory }: Context, projects: number[]): void {
  memory.run(
    `UPDATE reading SET stamp = '', cursor = 'null', revision = revision + 1 WHERE opencode_id IN (
       SELECT opencode_id FROM withheld
       UNION SELECT opencode_id FROM session WHERE project_id IN (SELECT value FROM json_each(?)))`,
    JSON.stringify(projects),
  )
  memory.run('UPDATE source SET fingerprint = NULL')
}
