import type { Step } from '../../shared/turn.ts'
import { indexable } from './search-text.ts'
import type { Sqlite } from './sqlite.ts'

export type Column = 'prompt' | 'answer' | 'tool'

export function columnOf(step: Step): Column {
  if (step.kind === 'tool') return 'tool'
  return step.kind === 'prompt' || step.kind === 'reply' ? 'prompt' : 'answer'
}

export function textOf(step: Step): string {
  return step.kind === 'tool' ? [step.target, step.outcome, step.output].filter(Boolean).join('\n') : step.text
}

/** Replaces what was indexed for the turn before. */
export function indexTurn(memory: Sqlite, turnId: number, steps: Step[]): void {
  const text = { prompt: '', answer: '', tool: '' }
  for (const step of steps) text[columnOf(step)] += `${textOf(step)}\n`
  memory.run(
    'REPLACE INTO turn_search (rowid, prompt, answer, tool) VALUES (?, ?, ?, ?)',
    turnId,
    indexable(text.prompt),
    indexable(text.answer),
    indexable(text.tool),
  )
}

export function unindexTurn(memory: Sqlite, turnId: number): void {
  memory.run('DELETE FROM turn_search WHERE rowid = ?', turnId)
}

/** Replaces the session's earlier title. */
export function indexTitle(memory: Sqlite, sessionRowId: number, title: string): void {
  memory.run('REPLACE INTO title_search (rowid, title) VALUES (?, ?)', sessionRowId, indexable(title))
}

export function unindexTitle(memory: Sqlite, sessionRowId: number): void {
  memory.run('DELETE FROM title_search WHERE rowid = ?', sessionRowId)
}

/**
 * Unindexing only hides words until their part of the index is next merged. This takes them out of the file now, by
 * rewriting the index, so call it once at the end of a purge.
 */
export function scrubIndex(memory: Sqlite): void {
  for (const index of ['turn_search', 'title_search']) memory.run(`INSERT INTO ${index} (${index}) VALUES ('optimize')`)
}
