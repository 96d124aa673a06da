import { basename, dirname, isAbsolute, join } from 'node:path'
import { UserError } from '../../shared/errors.ts'
import { isBeneath, realFolder, spelling } from '../opencode/folders.ts'
import { locator, type NewProject } from './location.ts'
import { checkSchema, type Location, readStore, type SessionRow, type SessionTable } from './store-sessions.ts'

export interface Change {
  table: SessionTable
  id: string
  before: Location
  after: Location
}

/** All that a repair does to one store. Saved, it is what an undo works from. */
export interface StorePlan {
  store: string
  changes: Change[]
  projects: NewProject[]
}

/** The folder on this disk that each row is to name. */
export type Moves = Map<SessionRow, string>

/** The folder itself, or the closest one above it that exists. */
export function nearestFolder(directory: string): string {
  return realFolder(directory) ?? (dirname(directory) === directory ? directory : nearestFolder(dirname(directory)))
}

/** Maps a folder and its subfolders. With `count`, only that many of the latest sessions, and their children. */
export function movesBetween(rows: SessionRow[], from: string, to: string, count?: number): Moves {
  const target = realFolder(to)
  if (!target) throw new UserError(`${to} is not a folder on this disk.`)
  const sources = [spelling(from), spelling(withoutLinks(from))]
  if (sources.includes(spelling(target))) throw new UserError(`The old and the new folder are the same: ${target}.`)
  const intoSubfolder = sources.some((source) => isBeneath(spelling(target), source))

  const destinations = new Map<string, string>()
  for (const directory of new Set(rows.map((row) => row.directory))) {
    const steps = sources.map((source) => stepsBelow(directory, source)).find(Boolean)
    const isThere = intoSubfolder && stepsBelow(directory, spelling(target))
    // A session cannot be resumed in a subfolder that the new place lacks.
    if (steps && !isThere) destinations.set(directory, nearestFolder(join(target, ...steps)))
  }
  const inside = rows.filter((row) => destinations.has(row.directory))
  const chosen = count === undefined ? inside : latestWithChildren(inside, rows, count)
  return new Map(chosen.map((row) => [row, destinations.get(row.directory) ?? target]))
}

/** As OpenCode stores a path. Of one that is gone, the part that is left may still go through a symlink. */
function withoutLinks(directory: string): string {
  if (!isAbsolute(directory) || dirname(directory) === directory) return directory
  return realFolder(directory) ?? join(withoutLinks(dirname(directory)), basename(directory))
}

/** The names that lead from a folder down to the directory, as written; undefined if it is not inside. */
function stepsBelow(directory: string, folder: string): string[] | undefined {
  const key = spelling(directory)
  if (key === folder) return []
  if (!isBeneath(key, folder)) return undefined
  const depth = key.slice(folder.length).split('/').filter(Boolean).length
  return directory
    .split(directory.startsWith('/') ? '/' : /[\\/]/)
    .filter(Boolean)
    .slice(-depth)
}

function latestWithChildren(inside: SessionRow[], all: SessionRow[], count: number): SessionRow[] {
  const roots = inside.filter((row) => !row.parent).sort((a, b) => b.updated - a.updated)
  const ids = new Set([...new Set(roots.map((row) => row.id))].slice(0, count))
  const children = new Map<string | null, string[]>()
  for (const { id, parent } of all) if (parent) children.set(parent, [...(children.get(parent) ?? []), id])
  for (const id of ids) for (const child of children.get(id) ?? []) ids.add(child)
  return all.filter((row) => ids.has(row.id))
}

export function planStores(moves: Moves): StorePlan[] {
  const stores = new Set([...moves.keys()].map((row) => row.store))
  return [...stores].map((store) =>
    readStore(store, (db) => {
      checkSchema(db)
      const locate = locator(db)
      const projects = new Map<string, NewProject>()
      const changes = [...moves]
        .filter(([row]) => row.store === store)
        .map(([row, folder]): Change => {
          const { location, project } = locate(row, folder)
          if (!db.value('SELECT 1 FROM project WHERE id = ?', project.id)) projects.set(project.id, project)
          const before = { directory: row.directory, project: row.project, path: row.path }
          return { table: row.table, id: row.id, before, after: location }
        })
      return { store, changes, projects: [...projects.values()] }
    }),
  )
}
