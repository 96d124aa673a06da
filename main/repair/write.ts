import { rmSync, statfsSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import prettyBytes from 'pretty-bytes'
import { messageOf, UserError } from '../../shared/errors.ts'
import { RESULT, resultCode, Sqlite } from '../memory/sqlite.ts'
import type { Change, StorePlan } from './plan.ts'
import { checkSchema, columnsOf, type Location, readStore } from './store-sessions.ts'

const LOCK_WAIT_MS = 5000

/** The only code that writes to OpenCode's stores. None of them commits until the work has succeeded in all. */
function inStores([plan, ...rest]: StorePlan[], work: (db: Sqlite, plan: StorePlan) => void): void {
  if (!plan) return
  let db: Sqlite | undefined
  try {
    const open = (db = new Sqlite(plan.store, { timeout: LOCK_WAIT_MS }))
    open.transaction(() => {
      checkSchema(open)
      work(open, plan)
      inStores(rest, work)
    })
  } catch (error) {
    if (error instanceof UserError) throw error
    const remedy = resultCode(error) === RESULT.busy ? ' Close OpenCode and try again.' : ''
    throw new UserError(`Cannot write to ${plan.store} (${messageOf(error)}), so it is unchanged.${remedy}`)
  } finally {
    db?.close()
  }
}

/** Returns the function that puts a row somewhere, and says whether it was still at `from`. */
function relocator(db: Sqlite) {
  const hasPath = columnsOf(db, 'session').includes('path')
  return ({ table, id }: Change, from: Location, { directory, project, path }: Location): boolean => {
    const withPath = hasPath || table === 'session_v2'
    // OpenCode removes a project whose id it has rewritten. The id that it gave the session then stays.
    return (
      db.run(
        `UPDATE ${table} SET directory = :directory, ${withPath ? 'path = :path,' : ''}
           project_id = coalesce((SELECT id FROM project WHERE id = :project), project_id)
         WHERE id = :id AND directory = :from`,
        { id, from: from.directory, directory, project, ...(withPath && { path }) },
      ).changes > 0
    )
  }
}

export function applyPlans(plans: StorePlan[], time: number): void {
  inStores(plans, (db, { changes, projects }) => {
    for (const project of projects) {
      db.run(
        `INSERT INTO project (id, worktree, vcs, time_created, time_updated, sandboxes)
         VALUES (:id, :worktree, :vcs, :time, :time, '[]') ON CONFLICT DO NOTHING`,
        { ...project, time },
      )
    }
    const relocate = relocator(db)
    for (const change of changes) {
      if (relocate(change, change.before, change.after)) continue
      throw new UserError(`Session ${change.id} was moved or deleted just now, so nothing was changed. Try again.`)
    }
  })
}

export function revertPlans(plans: StorePlan[], time: number): void {
  inStores(plans, (db, { changes, projects }) => {
    const relocate = relocator(db)
    for (const change of changes) relocate(change, change.after, change.before)
    // Deleting a project cascades, so one that we added goes only while nothing at all refers to it.
    const users = db.tuples<[string, string]>(
      `SELECT t.name, k."from" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
       WHERE t.type = 'table' AND k."table" = 'project'`,
    )
    for (const { id } of projects) {
      const used = users.some(([table, column]) => db.value(`SELECT 1 FROM "${table}" WHERE "${column}" = ?`, id))
      if (!used) db.run('DELETE FROM project WHERE id = ? AND time_created = ?', id, time)
    }
  })
}

/** A consistent copy, also while OpenCode writes. It holds login tokens, so it is owner-only from its first byte. */
export function backUp(store: string, folder: string, time: number): string {
  const { bavail, bsize } = statfsSync(folder)
  const { size } = statSync(store)
  if (size > bavail * bsize) {
    throw new UserError(
      `A backup of ${store} needs ${prettyBytes(size)}, and ${folder} has less room. Nothing was changed.`,
    )
  }
  const copy = join(folder, `${new Date(time).toISOString().replaceAll(':', '')}-${basename(store)}`)
  writeFileSync(copy, '', { mode: 0o600, flag: 'wx' })
  return readStore(store, (db) => {
    try {
      db.run('VACUUM INTO ?', copy)
      return copy
    } catch (error) {
      rmSync(copy, { force: true })
      throw new UserError(`Cannot back up ${store} (${messageOf(error)}). Nothing was changed.`)
    }
  })
}
