import * as z from 'zod/mini'
import { directory, takes } from './method.ts'

export interface MissingFolder {
  directory: string
  sessions: number
  /** Where the same repository is now. */
  movedTo: string | null
  /** Folders that only have the same name. They are never applied unasked. */
  guesses: string[]
  /** On a drive that is not attached, or on another machine. It is never relinked. */
  away?: boolean
}

export interface RepairResult {
  applied: boolean
  moves: { store: string; session: string; title: string; from: string; to: string }[]
  backups: string[]
}

const how = { dryRun: z._default(z.boolean(), false), backup: z._default(z.boolean(), false) }

export const repair = {
  /** Folders that are only `away` are listed on request. */
  checkFolders: takes(() => ({ away: z._default(z.boolean(), false) })).returns<MissingFolder[]>(),
  relink: takes(() => how).returns<RepairResult>(),
  /** Maps a folder and its subfolders. With `count`, moves only that many of its latest sessions. */
  moveSessions: takes(() => ({
    old: directory,
    new: directory,
    count: z.optional(z.int().check(z.gte(1))),
    ...how,
  })).returns<RepairResult>(),
  /** Takes back the latest repair that is still in place. */
  undoRepair: takes(() => ({ dryRun: how.dryRun })).returns<RepairResult>(),
}
