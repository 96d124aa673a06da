import type { ProjectChoice, Settings } from '../../shared/settings.ts'
import { locateProject, matchesChoice, type Project } from '../memory/projects.ts'
import { isPaused } from './config.ts'
import type { Connection, Context, Run } from './context.ts'
import { activeRuns } from './runs.ts'

export function connects(context: Context, run: Run, project: Project): boolean {
  return run.all || run.directories.some((directory) => locateProject(context.memory, directory)?.id === project.id)
}

/** Two choices become one project when, say, a folder gains the remote of another clone. The stricter one wins. */
export function choiceFor(settings: Settings, project: Project): ProjectChoice | undefined {
  const matching = settings.projects.filter((choice) => matchesChoice(project, choice))
  return matching.find((choice) => choice.excluded) ?? matching.find((choice) => choice.connectedAt) ?? matching[0]
}

export function connectionOf(context: Context, project: Project): Connection {
  const config = context.config()
  const choice = choiceFor(config, project)
  const excluded = choice?.excluded ?? false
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
