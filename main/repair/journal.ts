import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { UserError } from '../../shared/errors.ts'
import type { Config } from '../engine/context.ts'
import { parseOrUndefined } from '../opencode/json.ts'
import { namesIn } from '../opencode/stores.ts'
import type { StorePlan } from './plan.ts'

/** What a repair changed. It is a file of its own, as the memory can be rebuilt and old values cannot. */
export interface Journal {
  time: number
  stores: StorePlan[]
}

const location = z.object({ directory: z.string(), project: z.string(), path: z.nullable(z.string()) })
const change = z.object({ table: z.enum(['session', 'session_v2']), id: z.string(), before: location, after: location })
const project = z.object({ id: z.string(), worktree: z.string(), vcs: z.nullable(z.literal('git')) })
const journal = z.object({
  time: z.number(),
  stores: z.array(z.object({ store: z.string(), changes: z.array(change), projects: z.array(project) })),
})

const folderOf = (config: Config) => join(config.dataFolder, 'repairs')

export function repairsFolder(config: Config): string {
  mkdirSync(folderOf(config), { recursive: true, mode: 0o700 })
  return folderOf(config)
}

/** Newest first. They are numbered, so that their order does not depend on the clock. */
export function journalFiles(config: Config): string[] {
  const names = namesIn(folderOf(config)).filter((name) => /^\d+\.json$/.test(name))
  return names.reverse().map((name) => join(folderOf(config), name))
}

/** Returns its file, once that is whole and on the disk. */
export function saveJournal(config: Config, saved: Journal): string {
  const last = Number(/(\d+)\.json$/.exec(journalFiles(config)[0] ?? '')?.[1] ?? 0)
  const file = join(repairsFolder(config), `${String(last + 1).padStart(6, '0')}.json`)
  writeFileSync(`${file}.part`, JSON.stringify(saved), { mode: 0o600, flush: true })
  renameSync(`${file}.part`, file)
  return file
}

export function readJournal(file: string): Journal {
  const read = journal.safeParse(parseOrUndefined(readFileSync(file, 'utf8')))
  if (!read.success) throw new UserError(`${file} is damaged. Delete it to undo the repairs before it.`)
  return read.data
}

export function dropJournal(file: string): void {
  rmSync(file, { force: true })
}
