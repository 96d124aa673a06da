import type { projects } from '../../../shared/api/overview.ts'
import { UsageError } from '../../../shared/errors.ts'
import { groupId, type ProjectChoice } from '../../../shared/settings.ts'
import { locateProject, type Project } from '../../memory/projects.ts'
import { realFolder } from '../../opencode/folders.ts'
import { repositoryAt } from '../../opencode/repository.ts'
import { choiceFor, saveChoices } from '../connections.ts'
import type { Context } from '../context.ts'
import { freshen } from '../freshen.ts'
import { absolutePath, parentFolderMessage, projectAt, projectToConnect } from '../locate.ts'
import { isLocked } from '../lock.ts'
import { projectStatuses } from '../project-status.ts'
import { validate } from '../validate.ts'
import type { Handlers } from './types.ts'

/** A running engine reads the servers to their end anyway. */
const BESIDE_ENGINE_MS = 5000

export const handlers: Handlers<typeof projects> = {
  async add(context, { directory, group }) {
    const named = group === undefined ? {} : groupChoice(group)
    const found = await lookEverywhere(context, directory)
    if (Array.isArray(found)) return { result: 'choose', choices: projectStatuses(context, found) }
    const choice = choiceFor(context.config(), found)
    const since = choice?.excluded ? undefined : choice?.connectedAt
    const project = await choose(context, found, { connectedAt: since ?? Date.now(), excluded: undefined, ...named })
    return { result: since === undefined ? 'connected' : 'already connected', project }
  },

  remove: (context, { directory }) =>
    choose(context, projectAt(context, directory), { connectedAt: undefined, paused: undefined, excluded: undefined }),

  async exclude(context, { directory }) {
    const found = await lookEverywhere(context, directory)
    if (Array.isArray(found)) throw new UsageError(parentFolderMessage(directory, found))
    await saveChoices(context, [found], { connectedAt: undefined, paused: undefined, excluded: true })
    // Here rather than in a running engine, so that the purge is done when this returns.
    const { catchUp } = await import('../capture/index.ts')
    await catchUp(context)
    return projectStatuses(context, [found])[0]!
  },

  setGroup: (context, { directory, group }) => choose(context, projectAt(context, directory), groupChoice(group)),

  pause: (context, { directory, until }) => setPaused(context, directory, until ?? true),
  resume: (context, { directory }) => setPaused(context, directory, false),
}

/** Reads the stores and then the servers only if the folder needs it, so that one being excluded is never read. */
async function lookEverywhere(context: Context, typed: string): Promise<Project | Project[]> {
  const directory = absolutePath(typed, context.env)
  const isKnown = () => locateProject(context.memory, directory) ?? repositoryAt(directory)
  if (!isKnown()) await freshen(context)
  if (!isKnown() && !realFolder(directory)) {
    // Some servers list only the folders that they are asked for, so even a running engine may not have met this one.
    const asking = { ...context, run: { ...context.run, directories: [directory] } }
    const patience = isLocked(context.lockFile) ? AbortSignal.timeout(BESIDE_ENGINE_MS) : undefined
    await (await import('../servers.ts')).readServers(asking, patience)
  }
  return projectToConnect(context, typed)
}

const groupChoice = (typed: string) => ({ group: validate(groupId, typed, () => `The group id "${typed}"`) })

async function choose(context: Context, project: Project, change: Partial<ProjectChoice>) {
  await saveChoices(context, [project], change)
  return projectStatuses(context, [project])[0]!
}

async function setPaused(context: Context, directory: string | undefined, paused: boolean | number): Promise<null> {
  if (directory) {
    await freshen(context)
    await saveChoices(context, [projectAt(context, directory)], { paused: paused ? true : undefined })
  } else await context.updateSettings(() => ({ paused }))
  return null
}
