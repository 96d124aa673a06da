import * as z from 'zod/mini'
import { directory, takes } from './method.ts'

export interface MissingFolder {
  directory: string
  sessions: number
  /** Where the same repository is now. */
  movedTo: string | null
  /** Folders that only have the same name. They are never applied unasked. */
  guesses: string[]
}

export interface RepairResult {
  applied: boolean
  moves: { store: string; session: string; title: string; from: string; to: string }[]
  backups: string[]
}

const how = { dryRun: z._default(z.boolean(), false), backup: z._default(z.boolean(), false) }

export const repair = {
  checkFolders: takes({}).returns<MissingFolder[]>(),
  relink: takes(how).returns<RepairResult>(),
  /** Maps a folder and its subfolders. With `count`, moves only that many of its latest sessions. */
  moveSessions: takes({
    old: directory,
    new: directory,
    count: z.optional(z.int().check(z.gte(1))),
    ...how,
  }).returns<RepairResult>(),
  undoRepair: takes({ dryRun: how.dryRun }).returns<RepairResult>(),
}
