import { join } from 'node:path'
import type { Resume } from '../../shared/api/history.ts'
import { UserError } from '../../shared/errors.ts'
import { dataHome } from '../engine/paths.ts'
import { resultCode, type Sqlite } from '../memory/sqlite.ts'
import { statOf } from '../opencode/folders.ts'
import { openDatabase } from '../opencode/stores.ts'
import { commandLine } from './resume.ts'

/** From this version on, OpenCode no longer imports the legacy JSON tree. */
const FIRST_WITHOUT_LEGACY = 17

/**
 * Fits a resume command to the OpenCode that is installed, as 1.x and 2.x each see only their own table of sessions.
 * 2.x answers an id that it lacks with an empty session, so that is refused here. `askVersion` is slow, and is called
 * only where the answer matters; without one, the line that holds the session is assumed.
 */
export function fitted(resume: Resume, id: string, env: NodeJS.ProcessEnv, askVersion: () => string): Resume {
  if (resume.directory === null) return resume
  const held = tablesHolding(resume.variables.OPENCODE_DB ?? join(dataHome(env), 'opencode', 'opencode.db'), id)
  if (!held || (held.session && held.session_v2 === undefined)) return resume

  const [version, major, minor] = /(\d+)\.(\d+)\.\d+/.exec(askVersion()) ?? []
  // Builds of other channels are numbered 0.0.0.
  const known = Number(major) > 0
  const isV2 = known ? Number(major) > 1 : held.session_v2 && !held.session
  const readsLegacy = !held.session_v2 && Number(minor) < FIRST_WITHOUT_LEGACY
  if (known && !(isV2 ? held.session_v2 : held.session || readsLegacy)) {
    const owner = held.session_v2 ? '2.x' : held.session ? '1.x' : '1.1'
    throw new UserError(
      `${id} is a session of OpenCode ${owner}, which the \`opencode\` on your PATH (${version}) cannot see. ` +
        `Put ${owner} first on your PATH, or read it with \`opencode-memory export\`.`,
    )
  }
  if (!isV2) return resume
  const launch = {
    ...resume,
    arguments: [
      // Its full interface has no --fork.
      ...(resume.arguments.includes('--fork') ? ['mini'] : []),
      ...resume.arguments,
      // Its shared service keeps to the store that it was started on.
      ...(resume.variables.OPENCODE_DB ? ['--standalone'] : []),
    ],
  }
  return { ...launch, command: commandLine(launch, process.platform) }
}

/** For each table of sessions that the store has, whether the session is in it. Null if the store cannot be read. */
function tablesHolding(store: string, id: string): { session?: boolean; session_v2?: boolean } | null {
  if (!statOf(store)) return {}
  let db: Sqlite | undefined
  try {
    const open = (db = openDatabase(store))
    const tables = open.tuples<[string]>("SELECT name FROM sqlite_schema WHERE name IN ('session', 'session_v2')")
    return Object.fromEntries(
      tables.map(([table]) => [table, Boolean(open.value(`SELECT 1 FROM ${table} WHERE id = ?`, id))]),
    )
  } catch (error) {
    if (resultCode(error)) return null
    throw error
  } finally {
    db?.close()
  }
}
