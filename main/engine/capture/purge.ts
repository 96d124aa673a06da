import { sessionDeleted, turnsLeaving } from '../../graphiti/queue.ts'
import { handOverCalls } from '../../memory/calls.ts'
import { type Project, projectById } from '../../memory/projects.ts'
import { scrubIndex, unindexTitle, unindexTurn } from '../../memory/search-index.ts'
import { sessionRow } from '../../memory/sessions.ts'
import { type StoredTurn, turnsOfSession } from '../../memory/turns.ts'
import type { Context } from '../context.ts'

export type PurgeReason = 'forgotten' | 'excluded'

/** The session lets go of these turns. Each leaves the memory unless a fork still holds it. */
export function releaseTurns(
  context: Context,
  project: Project,
  sessionRowId: number,
  turns: StoredTurn[],
  reason: PurgeReason | 'undone',
): void {
  if (!turns.length) return
  const { memory } = context
  turnsLeaving(context, project, sessionRowId, turns, reason)
  for (const { id } of turns) {
    memory.run('DELETE FROM session_turn WHERE session_id = ? AND turn_id = ?', sessionRowId, id)
    if (memory.value('SELECT 1 FROM session_turn WHERE turn_id = ?', id)) continue
    unindexTurn(memory, id)
    memory.run('DELETE FROM turn WHERE id = ?', id)
  }
}

/** Removes a session and its subagents from the memory. Returns whether there was anything to remove. */
export function purgeSession(context: Context, opencodeId: string, reason: PurgeReason): boolean {
  const { memory } = context
  const row = sessionRow(memory, opencodeId)
  if (row) {
    handOverCalls(memory, row.id)
    releaseTurns(context, projectById(memory, row.projectId)!, row.id, turnsOfSession(memory, row.id), reason)
    unindexTitle(memory, row.id)
    memory.run('DELETE FROM session WHERE id = ?', row.id)
    memory.run('REPLACE INTO withheld VALUES (?, ?)', opencodeId, row.projectId)
  }
  const children = memory.tuples<[string]>('SELECT opencode_id FROM session WHERE parent = ?', opencodeId)
  for (const [child] of children) purgeSession(context, child, reason)
  return !!row || children.length > 0
}

/** Removes all that a project did up to a time. Returns whether there was anything to remove. */
export function purgeProject(context: Context, project: Project, until: number, reason: PurgeReason): boolean {
  const { memory } = context
  let purged = false
  const sessions = memory.tuples<[number, string, number]>(
    'SELECT id, opencode_id, updated FROM session WHERE project_id = ?',
    project.id,
  )
  for (const [rowId, opencodeId, updated] of sessions) {
    if (updated <= until) {
      purged = purgeSession(context, opencodeId, reason) || purged
      continue
    }
    const turns = turnsOfSession(memory, rowId).filter((turn) => turn.created <= until)
    releaseTurns(context, project, rowId, turns, reason)
    // A turn's key starts with its time.
    memory.run('DELETE FROM model_call WHERE session_id = ? AND CAST(turn_key AS INTEGER) <= ?', rowId, until)
    purged ||= turns.length > 0
  }
  return purged
}

/** Takes what is left of purged text out of the file. It must run outside a transaction. */
export function scrub({ memory }: Context): void {
  memory.transaction(() => scrubIndex(memory))
  memory.exec('PRAGMA wal_checkpoint(TRUNCATE)')
}

/** The session stays in the history, but nothing more of it is sent. */
export function markDeleted(context: Context, opencodeId: string): void {
  const { memory } = context
  const rowId = memory.value<number>('SELECT id FROM session WHERE opencode_id = ? AND NOT deleted', opencodeId)
  if (rowId === undefined) return
  memory.transaction(() => {
    memory.run('UPDATE session SET deleted = 1 WHERE id = ?', rowId)
    sessionDeleted(context, rowId)
  })
}
