import { join } from 'node:path'
import { folderKey, folderMark, folderName, isBeneath, realFolder, spelling, statOf } from '../opencode/folders.ts'
import { answersTo, currentId, type Repository, repositoryAt, sha1 } from '../opencode/repository.ts'
import type { Sqlite } from './sqlite.ts'

/** Where a session ran, as its store or server tells it. */
export interface Origin {
  directory: string
  /** OpenCode's id for the repository; null outside git. */
  repository: string | null
  /** The top of the repository. It is stale after a rename. */
  worktree?: string
  /** Absent for a folder that the user named. */
  created?: number
}

/** An origin, and what this disk adds to it. */
interface Sighting {
  folder: string
  identity: string
  root: string
  /** Set only where the disk confirms that it is this origin's repository. */
  checkout?: Repository
  /** The identity by which other clones know it. */
  shared: string
}

export const plainIdentity = (folder: string) => `path:${folder}`
const identityOf = (origin: Origin, folder: string) =>
  origin.repository ? `git:${origin.repository}` : plainIdentity(folder)

export function placeAt(memory: Sqlite, folder: string, identity: string): number | undefined {
  return memory.value<number>('SELECT project_id FROM place WHERE folder = ? AND identity = ?', folder, identity)
}

function sight(origin: Origin): Sighting {
  const folder = folderKey(origin.directory)
  const identity = identityOf(origin, folder)
  const checkout = origin.repository ? checkoutOf(origin, origin.repository) : becameRepository(origin)
  const stored = origin.repository ? origin.worktree : undefined
  const root = checkout?.root ?? stored ?? realFolder(origin.directory) ?? origin.directory
  // Older versions go by the root commit, which every fork and every copy of a template shares.
  const id = checkout && (checkout.remote()?.id ?? origin.repository ?? currentId(checkout))
  return { folder, identity, root, checkout, shared: id ? `git:${id}` : identity }
}

function checkoutOf(origin: Origin, id: string): Repository | undefined {
  const found = repositoryAt(realFolder(origin.directory) ?? origin.worktree ?? origin.directory)
  return found && answersTo(found, id) ? found : undefined
}

/** A session from before `git init` belongs to the repository, if it ran in this very folder and not an earlier one. */
function becameRepository({ directory, created = 0 }: Origin): Repository | undefined {
  const found = repositoryAt(directory)
  const born = Number(statOf(directory)?.birthtimeMs)
  return found && found.root === realFolder(directory) && born > 0 && born <= created ? found : undefined
}

/** The known project of an origin. */
export function recognise(memory: Sqlite, origin: Origin): number | undefined {
  const seen = sight(origin)
  return atHome(memory, seen) ?? continued(memory, seen) ?? cloned(memory, seen)
}

function atHome(memory: Sqlite, { folder, root, identity, shared }: Sighting): number | undefined {
  const top = spelling(root)
  return placeAt(memory, folder, identity) ?? placeAt(memory, top, identity) ?? placeAt(memory, top, shared)
}

/** The same folder on the same disk, now under a new id: it got `git init`, a first commit or a remote. */
function continued(memory: Sqlite, { checkout }: Sighting): number | undefined {
  if (!checkout) return undefined
  return memory
    .tuples<[number, string]>(
      'SELECT project_id, identity FROM place WHERE mark IN (?, ?) ORDER BY identity',
      folderMark(checkout.root),
      folderMark(checkout.home),
    )
    .find(([project, identity]) =>
      identity.startsWith('git:') ? answersTo(checkout, identity.slice(4)) : !isRepository(memory, project),
    )?.[0]
}

/**
 * A folder that was named before it had sessions takes the first that run in it, even where the disk cannot confirm
 * their repository, as with a container's. It does not take those of a repository that was there before its own.
 */
function claimAwaiting(memory: Sqlite, { root }: Sighting, { repository, created = 0 }: Origin): number | undefined {
  const isGitId = /^[\da-f]{40,}$/.test(repository ?? '')
  if (isGitId && created < Number(statOf(join(root, '.git'))?.birthtimeMs)) return undefined
  return memory.value<number>(
    `UPDATE project SET awaiting = 0 WHERE awaiting AND id IN (SELECT project_id FROM place WHERE folder = ?)
       AND id NOT IN (SELECT project_id FROM session UNION SELECT project_id FROM withheld) RETURNING id`,
    folderKey(root),
  )
}

function isRepository(memory: Sqlite, project: number): boolean {
  return !!memory.value("SELECT 1 FROM place WHERE project_id = ? AND identity LIKE 'git:%'", project)
}

function knownAs(memory: Sqlite, identity: string): { id: number; directory: string } | undefined {
  return memory.get('SELECT id, directory FROM project WHERE known_as = ?', identity)
}

/** Without a remote, a second checkout beside the first shares only its beginnings, as two uses of a template do. */
function cloned(memory: Sqlite, { shared, checkout }: Sighting): number | undefined {
  const project = knownAs(memory, shared)
  const first = project && checkout && !checkout.remote() ? repositoryAt(project.directory) : undefined
  const beside = first && first.home !== checkout?.home && answersTo(first, shared.slice(4))
  return beside ? undefined : project?.id
}

/** What OpenCode itself did to a session that we know: gave its repository a new id, or followed a renamed folder. */
function rewritten(memory: Sqlite, seen: Sighting, previous: number): boolean {
  const directory = memory.value<string>('SELECT directory FROM project WHERE id = ?', previous) ?? ''
  const wasRepository = isRepository(memory, previous)
  if (!seen.identity.startsWith('git:')) return !wasRepository && !realFolder(directory) && !!realFolder(seen.root)
  const sameFolder = memory.value('SELECT 1 FROM place WHERE project_id = ? AND folder = ?', previous, seen.folder)
  return !!sameFolder && (wasRepository || seen.folder === spelling(seen.root))
}

/** The project of an origin, made if it is new. `previous` is the project that the same session had before. */
export function assignProject(memory: Sqlite, origin: Origin, previous?: number): number {
  const folder = folderKey(origin.directory)
  const known = placeAt(memory, folder, identityOf(origin, folder))
  if (known) return known
  const seen = sight(origin)
  // Asked before the lock is taken, as git can be slow.
  const commit = seen.checkout?.rootCommit()
  return memory.transaction(() => {
    const project =
      find(memory, seen, previous) ?? claimAwaiting(memory, seen, origin) ?? createProject(memory, seen, origin)
    recordPlaces(memory, project, origin, seen, commit)
    followFolder(memory, project, seen)
    return project
  })
}

function find(memory: Sqlite, seen: Sighting, previous: number | undefined): number | undefined {
  let project = atHome(memory, seen)
  if (!project) {
    project = previous && rewritten(memory, seen, previous) ? previous : continued(memory, seen)
    if (project) {
      // From now on a fresh clone of its old remote, such as a template, is another project.
      const taken = (knownAs(memory, seen.shared)?.id ?? project) !== project
      memory.run('UPDATE project SET known_as = ? WHERE id = ?', taken ? null : seen.shared, project)
    }
  }
  return project ?? cloned(memory, seen)
}

function createProject(memory: Sqlite, { root, checkout, shared }: Sighting, origin: Origin): number {
  const directory = checkout?.home ?? root
  const taken = memory.value('SELECT 1 FROM project WHERE identity = ?', shared)
  const identity = taken ? `${shared}@${spelling(directory)}` : shared
  const name = folderName(directory)
  return memory.run(
    'INSERT INTO project (identity, known_as, name, directory, default_group, awaiting) VALUES (?, ?, ?, ?, ?, ?)',
    identity,
    knownAs(memory, shared) ? null : shared,
    name,
    directory,
    defaultGroup(checkout?.remote()?.name ?? name, identity),
    Number(origin.created === undefined),
  ).lastInsertRowid
}

function defaultGroup(name: string, identity: string): string {
  const words = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .slice(0, 40)
    .match(/[a-z0-9]+/g)
  return [...(words ?? ['project']), sha1(identity).slice(0, 6)].join('_')
}

function recordPlaces(memory: Sqlite, project: number, origin: Origin, seen: Sighting, commit?: string): void {
  const record = (directory: string, identity: string, mark: string | null = null) =>
    memory.run('INSERT OR IGNORE INTO place VALUES (?, ?, ?, ?)', spelling(directory), identity, project, mark)
  const { checkout, root, identity, shared } = seen
  if (checkout) {
    for (const top of new Set([checkout.root, checkout.home])) {
      for (const each of [shared, ...(commit ? [`git:${commit}`] : [])]) record(top, each, folderMark(top))
    }
  }
  record(root, identity, checkout || !origin.repository ? folderMark(root) : null)
  record(seen.folder, identity)
  // As written, too, for the day when a symlink in it is gone.
  record(origin.directory, identityOf(origin, spelling(origin.directory)))
}

/** Shows the project at its new place after a rename, and at its top if it was first met in a subfolder. */
function followFolder(memory: Sqlite, project: number, { checkout, root }: Sighting): void {
  const shown = memory.value<string>('SELECT directory FROM project WHERE id = ?', project) ?? ''
  const directory = checkout?.home ?? root
  if (isBeneath(spelling(shown), spelling(directory)) || (!realFolder(shown) && realFolder(directory))) {
    memory.run('UPDATE project SET directory = ?, name = ? WHERE id = ?', directory, folderName(directory), project)
  }
}
