import { readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { MissingFolder } from '../../shared/api/repair.ts'
import { folderName, realFolder } from '../opencode/folders.ts'
import { list, parseOrUndefined, text } from '../opencode/json.ts'
import { answersTo, repositoryAt } from '../opencode/repository.ts'
import type { GoneFolder } from './gone.ts'
import { nearestFolder } from './plan.ts'
import { columnsOf, readStore, type SessionRow } from './store-sessions.ts'

const MOST_FOLDERS = 5000
const DEEPEST = 4
const MOST_GUESSES = 5
const NOT_SEARCHED = /^(\..*|node_modules|vendor|venv|Library|AppData|Applications|Pictures|Music|Movies)$/

/** Looks for each folder: where OpenCode has run since, beside its old place, and in the home folder. */
export async function findWhereabouts(gone: GoneFolder[], rows: SessionRow[], home: string): Promise<MissingFolder[]> {
  if (!gone.length) return []
  const nearby = gone.filter((folder) => !folder.away).map((folder) => nearestFolder(folder.directory))
  const found = await foldersUnder([...nearby, home])
  for (const known of new Set([process.cwd(), ...rows.map((row) => row.directory), ...recordedFolders(rows)])) {
    const folder = realFolder(known)
    if (folder) found.add(folder)
  }
  const checkouts = gone.some((folder) => folder.repository)
    ? [...new Map([...found].flatMap((folder) => repositoryAt(folder) ?? []).map((each) => [each.root, each])).values()]
    : []

  return gone.map(({ directory, repository, away, rows }) => {
    const same = repository ? checkouts.filter((checkout) => answersTo(checkout, repository)) : []
    const main = same.filter((checkout) => checkout.root === checkout.home)
    // A clone on this disk does not show that the one on an absent drive has moved, and of two clones either may be it.
    const only = [same, main].find((matches) => matches.length === 1)?.[0]
    const movedTo = away ? null : (only?.root ?? null)
    const name = folderName(directory).toLowerCase()
    const namesakes = [...found].filter((folder) => folderName(folder).toLowerCase() === name)
    const guesses = movedTo ? [] : [...new Set([...same.map((checkout) => checkout.root), ...namesakes])]
    const sessions = new Set(rows.map((row) => row.id)).size
    return { directory, sessions, movedTo, guesses: guesses.slice(0, MOST_GUESSES), away }
  })
}

/** Breadth first, so that the limit cuts off the least likely places. It enters no repository and follows no link. */
async function foldersUnder(starts: string[]): Promise<Set<string>> {
  const depths = new Map(starts.flatMap((start) => realFolder(start) ?? []).map((start) => [start, 0]))
  for (const [folder, depth] of depths) {
    if (depth === DEEPEST || depths.size > MOST_FOLDERS) break
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
    if (dirname(folder) === folder || (depth && entries.some((entry) => entry.name === '.git'))) continue
    for (const entry of entries.filter((entry) => entry.isDirectory() && !NOT_SEARCHED.test(entry.name))) {
      const path = join(folder, entry.name)
      if (!depths.has(path)) depths.set(path, depth + 1)
    }
  }
  return new Set(depths.keys())
}

/** After a rename, 1.x leaves `project.worktree` as it was and notes the new place elsewhere. */
function recordedFolders(rows: SessionRow[]): string[] {
  return [...new Set(rows.map((row) => row.store))].flatMap((store) =>
    readStore(store, (db) => [
      ...db
        .tuples<[string, string]>('SELECT worktree, sandboxes FROM project')
        .flatMap(([worktree, sandboxes]) => [worktree, ...list(parseOrUndefined(sandboxes)).map(text)]),
      ...['project_directory', 'worktree']
        .filter((table) => columnsOf(db, table).includes('directory'))
        .flatMap((table) => db.tuples<[string]>(`SELECT directory FROM ${table}`).flat()),
    ]),
  )
}
