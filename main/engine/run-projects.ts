import { messageOf } from '../../shared/errors.ts'
import { queueHistory } from '../graphiti/queue.ts'
import { indexingNote } from '../memory/notes.ts'
import { type NewProblem, setProblems } from '../memory/problems.ts'
import { listProjects, type Project } from '../memory/projects.ts'
import { choiceFor, saveChoices } from './connections.ts'
import type { Context, Service } from './context.ts'
import { parentFolderMessage, projectToConnect } from './locate.ts'

/** A folder may be known only to a store or server that has not been read yet. */
const GRACE_MS = 2000

/** Why folders that were named for a run connect nothing. */
export function folderProblems(context: Context): NewProblem[] {
  return context.run.directories.flatMap((directory) => {
    const problem = (message: string, remedy: string) => [
      { code: `folder.unusable:${directory}`, severity: 'attention' as const, message, remedy },
    ]
    const rename = 'Correct the argument, or OPENCODE_DIRECTORIES.'
    try {
      const found = projectToConnect(context, directory)
      if (Array.isArray(found)) return problem(parentFolderMessage(directory, found), rename)
      if (!context.connection(found).excluded) return []
      return problem(`${directory} is excluded, so nothing of it is sent.`, 'Add the project to lift the exclusion.')
    } catch (error) {
      return problem(messageOf(error), rename)
    }
  })
}

/** Queues the history of projects that a run connects, and keeps what the settings say of a project current. */
export function startRunProjects(context: Context): Service {
  let queued = new Set<string>()
  let saving: Promise<void> | undefined
  let graceOver = false
  const grace = setTimeout(() => {
    graceOver = true
    wake()
  }, GRACE_MS)

  function wake(): void {
    const projects = context.memory.snapshot(() =>
      listProjects(context.memory).map((project) => ({
        project,
        connection: context.connection(project),
        choice: choiceFor(context.config(), project),
      })),
    )

    const before = queued
    queued = new Set()
    for (const { project, connection } of projects.filter(({ connection }) => connection.forRun)) {
      const key = `${project.id} ${connection.group}`
      if (!before.has(key)) queueHistory(context, project)
      queued.add(key)
    }

    // The settings are how a project finds its group, or its exclusion, again after the memory file is lost.
    const outdated = projects
      .filter(({ connection, choice }) => choice ?? connection.connected)
      .filter(({ project, choice }) => choice?.identity !== project.identity || choice.directory !== project.directory)
      .map(({ project }) => project)
    if (outdated.length) saving ??= save(outdated)

    if (graceOver && !indexingNote.read(context.memory)) {
      setProblems(context.memory, 'folder.unusable', folderProblems(context))
    }
  }

  async function save(projects: Project[]): Promise<void> {
    // Settings that cannot be written, such as a managed read-only file, are tried once: nothing depends on this yet.
    await saveChoices(context, projects, {}).then(
      () => (saving = undefined),
      () => undefined,
    )
  }

  wake()
  return {
    wake,
    reconnect() {},
    async stop() {
      clearTimeout(grace)
      await saving
      setProblems(context.memory, 'folder.unusable', [])
    },
  }
}
