import { UserError } from '../../shared/errors.ts'
import { admitProject, locateProject, type Project, projectsBeneath } from '../memory/projects.ts'
import { folderKey } from '../opencode/folders.ts'
import { repositoryAt } from '../opencode/repository.ts'
import type { Context } from './context.ts'
import { absolutePath } from './paths.ts'

export { absolutePath }

/** The known project that a typed folder belongs to. */
export function projectAt(context: Context, typed: string): Project {
  const directory = absolutePath(typed, context.env)
  const project = locateProject(context.memory, directory)
  if (!project) throw new UserError(`${directory} is in no project that OpenCode has worked in.`)
  return project
}

/** What connecting a folder would mean: its project, new if need be, or a choice among the projects beneath it. */
export function projectToConnect(context: Context, typed: string): Project | Project[] {
  const directory = absolutePath(typed, context.env)
  const known = locateProject(context.memory, directory)
  const beneath = projectsBeneath(context.memory, directory)
  // `~/code` is a parent folder even where the home folder is a repository of dotfiles.
  const isRoot = () => folderKey(repositoryAt(directory)?.root ?? known?.directory ?? '') === folderKey(directory)
  if (beneath.length && !isRoot()) return beneath
  const project = admitProject(context.memory, directory)
  if (!project) throw new UserError(`${directory} is not a folder on this disk, and OpenCode does not know it either.`)
  return project
}

export function parentFolderMessage(directory: string, beneath: Project[]): string {
  const folders = beneath.map((project) => project.directory).join(', ')
  return `${directory} is not a project itself. Choose from those beneath it: ${folders}`
}
