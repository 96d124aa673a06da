import { distance } from 'fastest-levenshtein'
import { UserError } from '../../shared/errors.ts'
import type { Sqlite } from './sqlite.ts'

export interface FoundSession {
  /** The row's id. */
  id: number
  opencodeId: string
  projectId: number
  parent: string | null
  title: string
  directory: string
  source: string
  created: number
  updated: number
  archived: number
  deleted: number
}

const MOST_SUGGESTED = 5

/** By its id, or by a start of it that no other has, with or without `ses_`. `among` hides the others altogether. */
export function findSession(
  memory: Sqlite,
  idOrPrefix: string,
  among: (session: FoundSession) => boolean = () => true,
): FoundSession {
  const typed = idOrPrefix.trim()
  const prefixed = /^ses_/i.test(typed) ? `ses_${typed.slice(4)}` : `ses_${typed}`
  const select = (where: string, ...values: string[]) =>
    memory
      .all<FoundSession>(
        `SELECT id, opencode_id AS opencodeId, project_id AS projectId, parent, title, directory, source, created,
           updated, archived, deleted FROM session WHERE ${where} ORDER BY updated DESC`,
        ...values,
      )
      .filter(among)

  const [exact] = select('opencode_id IN (?, ?)', typed, prefixed)
  if (exact) return exact
  const starting = select('opencode_id >= ? AND opencode_id < ? || char(0x10ffff)', prefixed, prefixed)
  if (starting.length === 1) return starting[0]!
  if (starting.length) {
    throw new UserError(`${starting.length} sessions start with ${typed}. Type more of the id:${listed(starting)}`)
  }

  const near = select('true')
    .map((session) => {
      const named = session.title.toLowerCase().includes(typed.toLowerCase())
      const start = session.opencodeId.slice(0, prefixed.length)
      return { session, edits: named ? 0 : distance(start.toLowerCase(), prefixed.toLowerCase()) }
    })
    .filter(({ edits }) => edits <= (prefixed.length - 4) / 3)
    .sort((one, other) => one.edits - other.edits)
    .map(({ session }) => session)
  const hint = near.length ? `Did you mean:${listed(near)}` : 'Run `opencode-memory sessions --all` to list them.'
  throw new UserError(`No session has the id ${typed}. ${hint}`)
}

function listed(sessions: FoundSession[]): string {
  return sessions
    .slice(0, MOST_SUGGESTED)
    .map(({ opencodeId, title }) => `\n  ${opencodeId}  ${title.replace(/\p{Cc}+/gu, ' ').slice(0, 80)}`)
    .join('')
}
