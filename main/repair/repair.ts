import type { MissingFolder, RepairResult } from '../../shared/api/repair.ts'
import { UserError } from '../../shared/errors.ts'
import { catchUp } from '../engine/capture/index.ts'
import type { Context } from '../engine/context.ts'
import { homeFolder } from '../engine/paths.ts'
import { statOf } from '../opencode/folders.ts'
import { oneLine } from '../opencode/steps.ts'
import { loadRedactor } from '../redact/index.ts'
import { attach, detach, dropEmptied, keepForgotten, updateChoices } from './attach.ts'
import { goneProjects, noteGone } from './folder-check.ts'
import { dropJournal, journalFiles, readJournal, repairsFolder, saveJournal } from './journal.ts'
import { type Moves, movesBetween, planStores, type StorePlan } from './plan.ts'
import { rowsOfStores, type SessionRow, sessionRows } from './store-sessions.ts'
import { findWhereabouts } from './whereabouts.ts'
import { applyPlans, backUp, revertPlans } from './write.ts'

interface How {
  dryRun: boolean
  backup: boolean
  /** Only this many of the latest sessions. */
  count?: number
}

const LONGEST_TITLE = 200

async function survey(context: Context) {
  const rows = sessionRows(context.config())
  const gone = await goneProjects(context, rows)
  noteGone(context, gone)
  return { gone, missing: await findWhereabouts(gone, rows, homeFolder(context.env)) }
}

export async function missingFolders(context: Context): Promise<MissingFolder[]> {
  return (await survey(context)).missing
}

export async function relinkFolders(context: Context, how: How): Promise<RepairResult> {
  const { gone, missing } = await survey(context)
  const moves = missing.flatMap(({ directory, movedTo }, at) =>
    movedTo ? [...movesBetween(gone[at]!.rows, directory, movedTo)] : [],
  )
  return move(context, new Map(moves), how)
}

export function moveFolder(context: Context, from: string, to: string, how: How): Promise<RepairResult> {
  const moves = movesBetween(sessionRows(context.config()), from, to, how.count)
  if (!moves.size)
    throw new UserError(`No session in OpenCode's databases is in ${from}. See: opencode-memory repair --check`)
  return move(context, moves, how)
}

async function move(context: Context, moves: Moves, { dryRun, backup, count }: How): Promise<RepairResult> {
  const config = context.config()
  const plans = planStores(moves)
  const preview = await describe(plans, [...moves.keys()])
  if (dryRun || !plans.length) return { applied: false, moves: preview, backups: [] }

  const time = Date.now()
  const changes = plans.flatMap((plan) => plan.changes)
  const backups = backup ? plans.map(({ store }) => backUp(store, repairsFolder(config), time)) : []
  saveJournal(config, { time, stores: plans })
  // Under the memory's lock, so that a running engine cannot meet the moved sessions before their project has followed.
  context.memory.transaction(() => {
    applyPlans(plans, time)
    if (count === undefined) attach(context, changes)
  })
  await keepForgotten(context, changes)
  await settle(context)
  return { applied: true, moves: preview, backups }
}

export async function undoRepair(context: Context, { dryRun }: { dryRun: boolean }): Promise<RepairResult> {
  for (const file of journalFiles(context.config())) {
    const { time, stores } = readJournal(file)
    const absent = stores.find(({ store }) => !statOf(store))
    if (absent)
      throw new UserError(
        `The last repair was of ${absent.store}, which is not there. To pass over it, delete ${file}.`,
      )
    const rows = rowsOfStores(stores.map(({ store }) => store))
    const plans = stillInPlace(stores, rows)
    // A repair that failed or was killed has left its journal, and changed nothing.
    if (!plans.length) continue

    const moves = (await describe(plans, rows)).map((each) => ({ ...each, from: each.to, to: each.from }))
    if (dryRun) return { applied: false, moves, backups: [] }
    context.memory.transaction(() => {
      revertPlans(plans, time)
      detach(
        context,
        plans.flatMap((plan) => plan.changes),
      )
    })
    dropJournal(file)
    await settle(context)
    return { applied: true, moves, backups: [] }
  }
  return { applied: false, moves: [], backups: [] }
}

/** A session that has since been moved again, or deleted, is left alone. */
function stillInPlace(plans: StorePlan[], rows: SessionRow[]): StorePlan[] {
  const now = new Map(rows.map((row) => [`${row.store} ${row.table} ${row.id}`, row.directory]))
  return plans
    .map((plan) => ({
      ...plan,
      changes: plan.changes.filter(
        ({ table, id, after }) => now.get(`${plan.store} ${table} ${id}`) === after.directory,
      ),
    }))
    .filter((plan) => plan.changes.length)
}

/** One line for each session of each store, also where it has two rows. */
async function describe(plans: StorePlan[], rows: SessionRow[]): Promise<RepairResult['moves']> {
  const redact = await loadRedactor()
  const titles = new Map(rows.map((row) => [row.id, row.title]))
  return plans.flatMap(({ store, changes }) =>
    [...new Map(changes.map((change) => [change.id, change])).values()].map(({ id, before, after }) => ({
      store,
      session: id,
      title: oneLine(titles.get(id) ?? '', redact, LONGEST_TITLE),
      from: before.directory,
      to: after.directory,
    })),
  )
}

async function settle(context: Context): Promise<void> {
  await catchUp(context)
  dropEmptied(context.memory)
  await updateChoices(context)
  noteGone(context, await goneProjects(context, sessionRows(context.config())))
}
