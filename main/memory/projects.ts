import type { ProjectChoice } from '../../shared/settings.ts'
import { folderKey, isBeneath, realFolder, spelling } from '../opencode/folders.ts'
import { currentId, type Repository, repositoryAt } from '../opencode/repository.ts'
import { assignProject, placeAt, plainIdentity, recognise } from './projects-identity.ts'
import type { Sqlite } from './sqlite.ts'

export interface Project {
  id: number
  /** `git:<OpenCode's id>` or `path:<folder>`, as a rebuilt memory would have it. A new remote changes it. */
  identity: string
  name: string
  directory: string
  defaultGroup: string
  /** Each folder that it was met in, with the identity that it had there. */
  places: [folder: string, identity: string][]
}

const LAST_USED = '(SELECT max(updated) FROM session WHERE project_id = place.project_id)'

function select(memory: Sqlite, where: string, ...values: number[]): Project[] {
  return memory
    .tuples<[number, string, string, string, string, string]>(
      `SELECT id, coalesce((SELECT known_as WHERE known_as NOT IN (SELECT identity FROM project)), identity),
         name, directory, default_group,
         (SELECT json_group_array(json_array(folder, place.identity)) FROM place WHERE project_id = project.id)
       FROM project ${where}`,
      ...values,
    )
    .map(([id, identity, name, directory, defaultGroup, places]) => ({
      id,
      identity,
      name,
      directory,
      defaultGroup,
      places: JSON.parse(places) as Project['places'],
    }))
}

export function listProjects(memory: Sqlite): Project[] {
  return select(memory, 'ORDER BY id')
}

export function projectById(memory: Sqlite, id: number): Project | undefined {
  return select(memory, 'WHERE id = ?', id)[0]
}

/** The known project of any of its folders, worktrees or spellings. It writes nothing. */
export function locateProject(memory: Sqlite, directory: string): Project | undefined {
  const id = locate(memory, directory)
  return id === undefined ? undefined : projectById(memory, id)
}

function locate(memory: Sqlite, directory: string): number | undefined {
  const key = folderKey(directory)
  const repository = repositoryAt(directory)
  if (repository) return ofRepository(memory, directory, repository) ?? neverOnDisk(memory, key, repository)
  const plain = realFolder(directory) ? placeAt(memory, key, plainIdentity(key)) : undefined
  return plain ?? lastKnownAt(memory, directory)
}

/** The repository that is there now decides, not one that used to be. */
function ofRepository(memory: Sqlite, directory: string, repository: Repository): number | undefined {
  const root = spelling(repository.root)
  const cached = repository.cachedId && placeAt(memory, root, `git:${repository.cachedId}`)
  if (cached) return cached
  const id = currentId(repository)
  const plainAt = (key: string) => placeAt(memory, key, plainIdentity(key))
  if (!id) return plainAt(folderKey(directory)) ?? plainAt(root)
  return recognise(memory, { directory, repository: id, worktree: repository.root })
}

/**
 * For a repository that no session names: the project that the stores have in this folder, unless we saw it as another
 * checkout. Its id no longer fits after a fresh clone from a remote that has moved, for one.
 */
function neverOnDisk(memory: Sqlite, key: string, { root }: Repository): number | undefined {
  return memory.value<number>(
    `SELECT project_id FROM place WHERE folder IN (?, ?)
       AND project_id NOT IN (SELECT project_id FROM place WHERE identity LIKE 'git:%' AND mark IS NOT NULL)
     ORDER BY length(folder) DESC, ${LAST_USED} DESC`,
    key,
    spelling(root),
  )
}

/** Only a repository takes in its subfolders: a session in the home folder must not claim all that is beneath it. */
function lastKnownAt(memory: Sqlite, directory: string): number | undefined {
  const key = folderKey(directory)
  const place = memory.get<{ folder: string; project: number }>(
    `SELECT folder, project_id AS project FROM place
     WHERE folder = :key OR (identity LIKE 'git:%' AND instr(:key, folder || '/') = 1)
     ORDER BY length(folder) DESC, ${LAST_USED} DESC`,
    { key },
  )
  const mistyped = place && place.folder !== key && !realFolder(directory) && realFolder(place.folder)
  return mistyped ? undefined : place?.project
}

/** As `locateProject`, but a folder on this disk that has no sessions yet becomes a project. */
export function admitProject(memory: Sqlite, directory: string): Project | undefined {
  const known = locateProject(memory, directory)
  if (!realFolder(directory)) return known
  const repository = repositoryAt(directory)
  const root = repository?.root ?? directory
  // One that only the stores place here is tied to the checkout now, so that the sessions to come join it.
  const untied = repository && known?.places.some(([folder]) => folder === spelling(root))
  if (known && (!untied || ofRepository(memory, root, repository))) return known
  const origin = { directory: root, repository: (repository && currentId(repository)) ?? null, worktree: root }
  return projectById(memory, assignProject(memory, origin, known?.id))
}

export function projectsBeneath(memory: Sqlite, directory: string): Project[] {
  const parent = folderKey(directory)
  return listProjects(memory).filter((project) => isBeneath(spelling(project.directory), parent))
}

/**
 * A repository is not matched by its folder alone, as another may have taken that over. The folder counts together
 * with an earlier identity, which matters once the memory file is rebuilt.
 */
export function matchesChoice(project: Project, choice: ProjectChoice): boolean {
  if (choice.identity === project.identity) return true
  const chosen = spelling(choice.directory)
  if (!project.places.some(([folder]) => folder === chosen)) return false
  const had = (identity: string) => project.places.some(([, each]) => each === identity)
  // A second checkout of the same beginnings has its folder appended.
  if (!choice.identity.startsWith('path:')) return had(choice.identity.replace(/@.*/s, ''))
  // An excluded folder stays so when it becomes a repository, even if that cannot be proved to be the same folder.
  return had(plainIdentity(chosen)) || (!!choice.excluded && chosen === spelling(project.directory))
}
