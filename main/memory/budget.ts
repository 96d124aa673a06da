import type { Tokens } from '../graphiti/cost.ts'
import { note } from './notes.ts'
import type { Sqlite } from './sqlite.ts'

/** The tokens used on recent days, each known by its date, with the one last spent on first. */
const daysNote = note<[day: number, tokens: number][]>('budget')
const DAYS_KEPT = 8
/** A backfill stops here, so that the rest of the day's live turns still go. */
export const BACKFILL_SHARE = 0.8

function dayOf(time: number): number {
  const date = new Date(time)
  return date.getFullYear() * 10_000 + (date.getMonth() + 1) * 100 + date.getDate()
}

/** Only a later day that was never spent on starts from nothing, so a clock set back and forth grants no more. */
export function usedToday(memory: Sqlite, now: number): number {
  const days = daysNote.read(memory) ?? []
  const [lastDay, lastUsed] = days[0] ?? [0, 0]
  const used = new Map(days).get(dayOf(now))
  return used === undefined && dayOf(now) > lastDay ? 0 : Math.max(used ?? 0, lastUsed)
}

function addToday(memory: Sqlite, now: number, tokens: number): void {
  const today: [number, number] = [dayOf(now), Math.max(0, usedToday(memory, now) + tokens)]
  const others = (daysNote.read(memory) ?? []).filter(([day]) => day !== today[0])
  daysNote.write(memory, [today, ...others].slice(0, DAYS_KEPT))
}

/** Books a request before it is made. A marker has no project. Returns the id by which to correct it. */
export function spend(memory: Sqlite, now: number, projectId: number | null, { input, output }: Tokens): number {
  addToday(memory, now, input + output)
  return memory.run(
    'INSERT INTO spend (time, project_id, episodes, input, output) VALUES (?, ?, ?, ?, ?)',
    now,
    projectId,
    projectId === null ? 0 : 1,
    input,
    output,
  ).lastInsertRowid
}

/** Replaces the estimate with what a request really cost, or with null if it was not accepted. */
export function correctSpend(memory: Sqlite, now: number, id: number | null, real: Tokens | null): void {
  const booked = memory.get<Tokens & { time: number }>('SELECT time, input, output FROM spend WHERE id = ?', id)
  if (!booked) return
  if (real) memory.run('UPDATE spend SET input = ?, output = ?, measured = 1 WHERE id = ?', real.input, real.output, id)
  else memory.run('DELETE FROM spend WHERE id = ?', id)
  const difference = (real ? real.input + real.output : 0) - booked.input - booked.output
  if (dayOf(booked.time) === dayOf(now)) addToday(memory, now, difference)
}
