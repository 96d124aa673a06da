import { messageOf } from '../../../shared/errors.ts'
import { count } from '../../../shared/format.ts'
import { clearProblem, type NewProblem, raiseProblem } from '../../memory/problems.ts'
import { RESULT, resultCode, type Sqlite } from '../../memory/sqlite.ts'
import { UnknownFormat } from '../../opencode/store.ts'
import type { StoreFile } from '../../opencode/stores.ts'
import type { Config } from '../context.ts'

export function failureProblem(path: string, error: unknown): NewProblem {
  const cause = messageOf(error)
  const code = resultCode(error)
  const problem = (what: string, message: string, remedy: string): NewProblem => ({
    code: `store.${what}:${path}`,
    severity: what === 'locked' ? 'offline' : 'attention',
    message: `OpenCode's store ${path} ${message}.`,
    remedy,
  })
  if (code === RESULT.busy) {
    return problem('locked', 'is locked by another program', 'It will be read as soon as that program lets go.')
  }
  if (code === RESULT.corrupt || code === RESULT.notADatabase) {
    return problem(
      'damaged',
      `is damaged (${cause})`,
      'Restore it from a backup. What was read from it earlier is kept.',
    )
  }
  if (error instanceof UnknownFormat || /no such (table|column)/.test(cause)) {
    const remedy = 'Upgrade OpenCode Memory, or move the file if it is not OpenCode’s.'
    return problem('unknown', `has a schema that is not known (${cause})`, remedy)
  }
  return problem('unreadable', `cannot be read (${cause})`, 'Check the permissions of the file and of its folder.')
}

export function rowsProblem(path: string, faults: [session: string, fault: string][]): NewProblem | undefined {
  if (!faults[0]) return undefined
  const [session, fault] = faults[0]
  return {
    code: `store.rows:${path}`,
    severity: 'notice',
    message: `In ${path}, something was skipped in ${count(faults.length, 'session')}. In ${session}, ${fault}.`,
    remedy: 'Everything else has been read. The notice goes when those sessions are deleted in OpenCode.',
  }
}

function storeCodes(memory: Sqlite): { code: string; path: string }[] {
  return memory.all("SELECT code, substr(code, instr(code, ':') + 1) AS path FROM problem WHERE code GLOB 'store.*'")
}

/** A store has one problem at most. */
export function setStoreProblem(memory: Sqlite, path: string, problem: NewProblem | undefined): void {
  for (const known of storeCodes(memory)) {
    if (known.path === path && known.code !== problem?.code) clearProblem(memory, known.code)
  }
  if (problem) raiseProblem(memory, problem)
}

/** Drops the problems of stores that are gone, and says so if the one store that was asked for is. */
export function reviewStores(memory: Sqlite, { opencodeDb }: Config, found: StoreFile[]): void {
  const missing = !found.length && opencodeDb && opencodeDb !== ':memory:' ? opencodeDb : undefined
  for (const { code, path } of storeCodes(memory)) {
    const current = code.startsWith('store.missing') ? path === missing : found.some((file) => file.path === path)
    if (!current) clearProblem(memory, code)
  }
  if (!missing) return
  raiseProblem(memory, {
    code: `store.missing:${missing}`,
    severity: 'notice',
    message: `OPENCODE_DB names ${missing}, and there is no such file.`,
    remedy: 'Correct it, or run OpenCode once. A relative path starts from OpenCode’s data folder.',
    action: 'settings',
  })
}
