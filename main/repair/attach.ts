import { choiceFor, saveChoices } from '../engine/connections.ts'
import type { Context } from '../engine/context.ts'
import { placeAt, plainIdentity } from '../memory/projects-identity.ts'
import { listProjects, locateProject, projectById } from '../memory/projects.ts'
import { lastStanding } from '../memory/sessions.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import { folderKey, folderMark, folderName } from '../opencode/folders.ts'
import { repositoryAt } from '../opencode/repository.ts'
import type { Change } from './plan.ts'

// A repository is known by its id wherever it is. A folder outside git is known only by its path, so the memory
// has to be told that the new path is the old project.

const plainProjectAt = (memory: Sqlite, directory: string) =>
  placeAt(memory, folderKey(directory), plainIdentity(folderKey(directory)))

/** Each pair of folders once, the outermost first. */
function folderPairs(changes: Change[]): [from: string, to: string][] {
  const pairs = new Map(changes.map(({ before, after }) => [before.directory, after.directory]))
  return [...pairs].sort(([a], [b]) => a.length - b.length)
}

/** Makes each moved plain folder's project the one at its new place. */
export function attach(context: Context, changes: Change[]): void {
  const { memory } = context
  const claimed = new Set<string>()
  for (const [from, to] of folderPairs(changes)) {
    if (claimed.has(to)) continue
    claimed.add(to)
    const project = plainProjectAt(memory, from)
    const there = plainProjectAt(memory, to)
    if (!project || repositoryAt(to) || (there && there !== project && !isSequel(context, there, project))) continue
    const key = folderKey(to)
    if (there) memory.run('UPDATE place SET project_id = ? WHERE project_id = ?', project, there)
    else memory.run('INSERT INTO place VALUES (?, ?, ?, ?)', key, plainIdentity(key), project, folderMark(to))
    showAt(memory, project, to)
    readAgain(memory, to)
  }
}

/** OpenCode was opened in the renamed folder before the repair, and the user has chosen nothing for it since. */
function isSequel(context: Context, later: number, earlier: number): boolean {
  const overlaps = context.memory.value(
    'SELECT 1 FROM session WHERE project_id = ? AND created < (SELECT max(created) FROM session WHERE project_id = ?)',
    later,
    earlier,
  )
  return !overlaps && !choiceFor(context.config(), projectById(context.memory, later)!)
}

/** After an undo, the folder that a repair named by mistake must not stay part of a connected project. */
export function detach({ memory }: Context, changes: Change[]): void {
  for (const [from, to] of folderPairs(changes)) {
    const project = plainProjectAt(memory, from)
    if (!project || project !== plainProjectAt(memory, to)) continue
    memory.run('DELETE FROM place WHERE project_id = ? AND folder = ?', project, folderKey(to))
    showAt(memory, project, from)
    readAgain(memory, to)
  }
}

function showAt(memory: Sqlite, project: number, directory: string): void {
  memory.run('UPDATE project SET directory = ?, name = ? WHERE id = ?', directory, folderName(directory), project)
}

/** Sessions that began in the new folder have not changed in their store, yet their project may have. */
function readAgain(memory: Sqlite, directory: string): void {
  memory.run(
    `UPDATE reading SET stamp = '', revision = revision + 1
     WHERE opencode_id IN (SELECT opencode_id FROM session WHERE directory = ?)`,
    directory,
  )
}

/** Removes a project that `attach` has taken every folder from, once its sessions have followed. */
export function dropEmptied(memory: Sqlite): void {
  const users = ['place', 'session', 'turn', 'withheld'].map((table) => `SELECT project_id FROM ${table}`)
  memory.run(`DELETE FROM project WHERE id NOT IN (${users.join(' UNION ')})`)
}

/** Forgetting a project must hold for those of its sessions that move to another. */
export async function keepForgotten(context: Context, changes: Change[]): Promise<void> {
  const { memory } = context
  const leaving = changes.filter(({ id, after }) => {
    const standing = lastStanding(memory, id)
    if (!standing?.withheld || !context.connection(projectById(memory, standing.projectId)!).forgottenAt) return false
    return locateProject(memory, after.directory)?.id !== standing.projectId
  })
  if (!leaving.length) return
  await context.updateSettings((saved) => ({
    forgottenSessions: [...new Set([...saved.forgottenSessions, ...leaving.map(({ id }) => id)])],
  }))
}

/** The settings name a project's folder too, for the day when the memory file is lost. */
export async function updateChoices(context: Context): Promise<void> {
  const moved = listProjects(context.memory).filter(
    (project) => (choiceFor(context.config(), project) ?? project).directory !== project.directory,
  )
  if (moved.length) await saveChoices(context, moved, {})
}
