import type { Step, Turn } from '../../../shared/turn.ts'
import { turnsFinished } from '../../graphiti/queue.ts'
import type { Project } from '../../memory/projects.ts'
import type { Source } from '../../memory/sessions-read.ts'
import type { Sqlite } from '../../memory/sqlite.ts'
import { saveTurn, type StoredTurn, turnById, turnByKey, turnsOfSession } from '../../memory/turns.ts'
import type { Context } from '../context.ts'
import type { Findings } from './prepare.ts'
import { releaseTurns } from './purge.ts'

/** A session's row, and where the turns that are written for it wait to be indexed. */
export interface Holder {
  rowId: number
  project: Project
  isSubagent: boolean
  toIndex: Map<number, Step[]>
}

function heldSince(memory: Sqlite, sessionRowId: number, from: number) {
  return memory.tuples<[key: string, turnId: number, sourceId: number]>(
    'SELECT key, turn_id, source_id FROM session_turn JOIN turn ON id = turn_id WHERE session_id = ? AND created >= ?',
    sessionRowId,
    from,
  )
}

/** The ids of the session's turns that a reading shows to be undone. */
export function undoneTurns(memory: Sqlite, source: Source, sessionRowId: number, findings: Findings): number[] {
  return heldSince(memory, sessionRowId, findings.from)
    .filter(([key, , sourceId]) => {
      const removed = !findings.fault && sourceId === source.id
      return !findings.held.has(key) && (removed || findings.undone.has(key))
    })
    .map(([, turnId]) => turnId)
}

/** Makes the session hold what a reading found, and tells delivery of the difference. */
export function writeTurns(context: Context, source: Source, holder: Holder, findings: Findings): void {
  const { memory } = context
  const { rowId, project } = holder
  const leaving = undoneTurns(memory, source, rowId, findings).flatMap((turnId) => turnById(memory, turnId) ?? [])
  releaseTurns(context, project, rowId, leaving, 'undone')

  const claims = new Map(heldSince(memory, rowId, findings.from).map(([key, , sourceId]) => [key, sourceId]))
  const finished = new Map(findings.finished.map((turn) => [turn.key, turn]))
  const news: StoredTurn[] = []
  for (const key of findings.held) {
    const stored = turnByKey(memory, project.id, key)
    const fuller = fullerTurn(stored, finished.get(key))
    const turn = fuller ? saveTurn(memory, project.id, fuller) : stored
    if (!turn) continue
    if (fuller) holder.toIndex.set(turn.id, turn.steps)
    const claim = claims.get(key)
    if (claim === undefined || (claim !== source.id && source.kind === 'database')) {
      memory.run('REPLACE INTO session_turn VALUES (?, ?, ?)', rowId, turn.id, source.id)
    }
    if (fuller || claim === undefined) news.push(turn)
  }
  if (news.length && !holder.isSubagent) turnsFinished(context, project, rowId, news)
}

/** A stored turn only ever gains steps: some of it may have been sent, and a fork's copy may be cut short. */
function fullerTurn(stored: Turn | undefined, found: Turn | undefined): Turn | undefined {
  if (!stored || !found) return found
  const gained = found.steps.slice(stored.steps.length)
  const isOver = (turn: Turn) => turn.outcome !== 'unfinished' && turn.outcome !== 'unanswered'
  const concluded = found.steps.length === stored.steps.length && isOver(found) && !isOver(stored)
  return gained.length || concluded ? { ...found, steps: [...stored.steps, ...gained] } : undefined
}

/** Takes a session's turns along to the project that it was moved to. Moving sends nothing. */
export function moveTurns(context: Context, holder: Holder, from: Project): void {
  const { memory } = context
  const { rowId, project } = holder
  for (const turn of turnsOfSession(memory, rowId)) {
    const twin = turnByKey(memory, project.id, turn.key)
    const shared = memory.value('SELECT 1 FROM session_turn WHERE turn_id = ? AND session_id != ?', turn.id, rowId)
    if (!twin && !shared) {
      memory.run('UPDATE turn SET project_id = ? WHERE id = ?', project.id, turn.id)
      continue
    }
    const copy = twin ?? saveTurn(memory, project.id, turn)
    holder.toIndex.set(copy.id, copy.steps)
    memory.run(
      'REPLACE INTO session_turn SELECT session_id, ?, source_id FROM session_turn WHERE session_id = ? AND turn_id = ?',
      copy.id,
      rowId,
      turn.id,
    )
    releaseTurns(context, from, rowId, [turn], 'excluded')
  }
}
