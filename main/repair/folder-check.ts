import { count } from '../../shared/format.ts'
import type { Context, Service } from '../engine/context.ts'
import { homeFolder } from '../engine/paths.ts'
import { setProblems } from '../memory/problems.ts'
import { locateProject } from '../memory/projects.ts'
import { type GoneFolder, goneFolders } from './gone.ts'
import { type SessionRow, sessionRows } from './store-sessions.ts'

const CODE = 'folder.missing'
const FIRST_CHECK_MS = 3000
/** Work in a renamed folder wakes us, which is just when its old sessions are missed. */
const SOONEST_MS = 10 * 60_000
const LATEST_MS = 6 * 3_600_000
/** Folders are deleted on purpose all the time, so the notice lets go of one that nobody has worked in for this long. */
const RECENT_MS = 30 * 86_400_000

/** The folders that are gone, other than those of excluded projects. */
export async function goneProjects(context: Context, rows: SessionRow[]): Promise<GoneFolder[]> {
  return (await goneFolders(rows, homeFolder(context.env))).filter(({ directory }) => {
    const project = locateProject(context.memory, directory)
    return !project || !context.connection(project).excluded
  })
}

export function noteGone({ memory }: Context, gone: GoneFolder[]): void {
  const missed = gone.filter(({ away, rows }) => !away && rows.some((row) => Date.now() - row.updated < RECENT_MS))
  if (!missed.length) return setProblems(memory, CODE, [])
  const sessions = count(new Set(missed.flatMap(({ rows }) => rows.map((row) => row.id))).size, 'session')
  const where = missed.length === 1 ? `${missed[0]!.directory} is` : `${missed.length} folders are`
  const message = `${where} gone, so OpenCode cannot resume ${sessions}.`
  const remedy = 'If it was moved or renamed, repair brings the sessions along: opencode-memory repair --check'
  setProblems(memory, CODE, [{ code: CODE, severity: 'notice', message, remedy, action: 'repair' }])
}

/** Raises a notice when folders go missing. A check reads the sessions' folders and looks for each; it searches nothing. */
export function startFolderCheck(context: Context): Service {
  let checked = performance.now()
  let timer = setTimeout(() => void check(), FIRST_CHECK_MS)
  let stopped = false

  async function check(): Promise<void> {
    checked = performance.now()
    clearTimeout(timer)
    timer = setTimeout(() => void check(), LATEST_MS)
    try {
      const gone = await goneProjects(context, sessionRows(context.config()))
      if (!stopped) noteGone(context, gone)
    } catch {
      // A store that cannot be read is capture's to report.
    }
  }

  const wake = () => void (performance.now() - checked > SOONEST_MS && check())
  return {
    wake,
    reconnect: wake,
    // It does not wait for a check, which a dead network share could hold up.
    async stop() {
      stopped = true
      clearTimeout(timer)
    },
  }
}
