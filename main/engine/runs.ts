import { note } from '../memory/notes.ts'
import type { Config, Context, Run } from './context.ts'
import { isLocked } from './lock.ts'

export interface EngineRun extends Run {
  server: string
  groupId: string | null
}

/** What `sync` leaves for a running engine. It lapses unless renewed, so a killed `sync` leaves nothing connected. */
export interface Request extends Run {
  id: string
  renewed: number
}

export const REQUEST_LIFETIME = 30_000
export const engineNote = note<EngineRun>('engine')
export const requestsNote = note<Request[]>('requests')

/** The name of the destination's server. */
export function serverOf({ graphitiApi, graphitiUrl }: Config): string {
  return graphitiApi === 'builtin' || graphitiApi === 'none' ? graphitiApi : graphitiUrl
}

/** The engine that is running on this memory file, in this process or another. */
export function runningEngine(context: Context): EngineRun | null {
  const engine = engineNote.read(context.memory)
  return engine && isLocked(context.lockFile) ? engine : null
}

export function liveRequests(context: Context): Request[] {
  const requests = requestsNote.read(context.memory) ?? []
  return requests.filter(({ renewed }) => Math.abs(Date.now() - renewed) < REQUEST_LIFETIME)
}

/** This process's run, the running engine's, and those that `sync` has handed to it. */
export function activeRuns(context: Context): Run[] {
  const engine = runningEngine(context)
  return engine ? [context.run, engine, ...liveRequests(context)] : [context.run]
}

/** Folders that are connected until a run ends. */
export function runDirectories(context: Context): string[] {
  return [...new Set(activeRuns(context).flatMap((run) => run.directories))]
}
