import type { ProjectChoice, Settings } from '../../shared/settings.ts'
import { locateProject, matchesChoice, type Project } from '../memory/projects.ts'
import { folderKey, isBeneath, spelling } from '../opencode/folders.ts'
import { isPaused } from './config.ts'
import type { Connection, Context, Run } from './context.ts'
import { homeFolder } from './paths.ts'
import { activeRuns } from './runs.ts'

export function connects(context: Context, run: Run, project: Project): boolean {
  return run.all || run.directories.some((directory) => locateProject(context.memory, directory)?.id === project.id)
}

/** Two choices become one project when, say, a folder gains the remote of another clone. The stricter one wins. */
export function choiceFor(settings: Settings, project: Project): ProjectChoice | undefined {
  const matching = settings.projects.filter((choice) => matchesChoice(project, choice))
  return matching.find((choice) => choice.excluded) ?? matching.find((choice) => choice.connectedAt) ?? matching[0]
}

/**
 * The excluded folder that a folder is, or lies in. Excluding the home folder, where a stray session may have run,
 * does not exclude all else.
 */
function excludedFolder(context: Context, directory: string): string | undefined {
  const key = spelling(directory)
  const coversHome = (folder: string) =>
    `${folderKey(homeFolder(context.env))}/`.startsWith(folder.replace(/\/?$/, '/'))
  return context.config().projects.find((choice) => {
    const folder = choice.excluded && spelling(choice.directory)
    return folder && (folder === key || (isBeneath(key, folder) && !coversHome(folder)))
  })?.directory
}

export function connectionOf(context: Context, project: Project): Connection {
  const config = context.config()
  const choice = choiceFor(config, project)
  // By its folder too, which covers submodules and subfolders, and holds whatever becomes of the repository's id.
  const excluded =
    choice?.excluded ?? (choice?.connectedAt === undefined && !!excludedFolder(context, project.directory))
  const runs = activeRuns(context)
  const forRun = !excluded && runs.some((run) => connects(context, run, project))
  return {
    connected: forRun || (!excluded && choice?.connectedAt !== undefined),
    forRun,
    since: forRun ? 0 : (choice?.connectedAt ?? Number.MAX_SAFE_INTEGER),
    paused: isPaused(config) || (choice?.paused ?? false),
    excluded,
    forgottenAt: choice?.forgottenAt ?? 0,
    group: config.groupId ?? choice?.group ?? project.defaultGroup,
    holdSeconds: runs.some((run) => run.waiting) ? 0 : config.holdSeconds,
  }
}

/** Whether a subagent ran in a folder that is excluded, although its parent did not. */
export function isExcludedAt(context: Context, directory: string): boolean {
  if (!context.config().projects.some((choice) => choice.excluded)) return false
  const project = locateProject(context.memory, directory)
  return project ? context.connection(project).excluded : !!excludedFolder(context, directory)
}

/** Saves a change to what the user chose for each project, along with its present identity, folder and group. */
export function saveChoices(context: Context, projects: Project[], change: Partial<ProjectChoice>): Promise<void> {
  return context.updateSettings((saved) => ({
    projects: [
      ...saved.projects.filter((choice) => !projects.some((project) => matchesChoice(project, choice))),
      ...projects.map((project) => ({
        group: project.defaultGroup,
        ...choiceFor(saved, project),
        identity: project.identity,
        directory: project.directory,
        ...change,
      })),
    ],
  }))
}
