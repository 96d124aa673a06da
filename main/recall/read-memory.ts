import { UserError } from '../../shared/errors.ts'
import { count } from '../../shared/format.ts'
import type { TextStep, Turn } from '../../shared/turn.ts'
import { clock } from '../cli/table.ts'
import type { Context } from '../engine/context.ts'
import { blocksOf } from '../graphiti/episode-text.ts'
import { listSessions } from '../memory/browse.ts'
import { findSession, type FoundSession } from '../memory/find-session.ts'
import { turnById, turnsOfSession } from '../memory/turns.ts'
import { block, inline, pageOf, quoted } from './answer.ts'
import type { Scope } from './scope.ts'

export const READ_TOKENS = 4000
export const RECENT_TOKENS = 2500
const NEIGHBOURS = 2

function outline({ key, created, steps }: Turn): string {
  const last = (kind: TextStep['kind']) => steps.findLast((step): step is TextStep => step.kind === kind)?.text
  const [prompt, answer] = [last('prompt'), last('answer')]
  return [
    `- turn ${key}, ${clock(created)}`,
    ...(prompt ? [`  user: ${inline(prompt, 160)}`] : []),
    ...(answer ? [`  assistant: ${inline(answer, 200)}`] : []),
  ].join('\n')
}

/** The turn as an episode would tell it, between outlines of the turns around it. */
function* inFull(turns: Turn[], index: number): Generator<string> {
  const turn = turns[index]!
  yield* turns.slice(Math.max(0, index - NEIGHBOURS), index).map(outline)
  yield `- turn ${turn.key}, ${clock(turn.created)}, in full:`
  for (const { label, text } of blocksOf(turn, { start: 0, end: Infinity }, true)) {
    yield label.trim()
    yield* block(text)
  }
  yield* turns.slice(index + 1, index + 1 + NEIGHBOURS).map(outline)
}

const heading = (id: string, title: string, directory: string) =>
  `session ${inline(id, 60)}, "${inline(title, 80)}", in ${inline(directory, 120)}`

/** The usual error would suggest a command that lists every project's sessions. */
function visibleSession(context: Context, typed: string, shows: (session: FoundSession) => boolean): FoundSession {
  try {
    return findSession(context.memory, typed, shows)
  } catch (error) {
    if (!(error instanceof UserError)) throw error
    throw new UserError('No single session in memory has that id. search_memory and recent_memory give ids.')
  }
}

export function readMemory(context: Context, scope: Scope, input: { session: string; turn?: string; page: number }) {
  const shows = (found: FoundSession, time = found.updated) =>
    scope.shows({ ...found, session: found.opencodeId }, time)
  const session = visibleSession(context, input.session, (found) => shows(found))
  const turns = turnsOfSession(context.memory, session.id).filter((turn) => shows(session, turn.created))
  const index = turns.findIndex(({ key }) => key === input.turn)
  if (input.turn && index < 0) throw new UserError('That session has no such turn. Leave `turn` out to list its turns.')

  function* history() {
    yield heading(session.opencodeId, session.title, session.directory)
    if (input.turn) yield* inFull(turns, index)
    else for (const turn of turns) yield outline(turn)
  }
  const { entries, more } = pageOf(history(), READ_TOKENS, input.page)
  return quoted(
    entries,
    entries.length === 0 && `There is no page ${input.page}.`,
    more && `There is more: ask again with page ${input.page + 1}.`,
  )
}

export function recentMemory({ memory }: Context, scope: Scope, { limit }: { limit: number }): string {
  function* latest(projectIds: number[]) {
    const filter = { projectIds, deleted: false, subagent: false }
    for (let offset = 0, page; (page = listSessions(memory, filter, { limit, offset })).length > 0; offset += limit) {
      for (const { id, title, directory, turns } of page) {
        const session = findSession(memory, id)
        const lastId = memory.value<number>(
          'SELECT id FROM turn JOIN session_turn ON turn_id = id WHERE session_id = ? ORDER BY created DESC LIMIT 1',
          session.id,
        )
        const last = lastId === undefined ? undefined : turnById(memory, lastId)
        if (!last || !scope.shows({ ...session, session: id }, last.created)) continue
        yield `${heading(id, title, directory)}, ${count(turns, 'turn')}, the last:\n${outline(last)}`
      }
    }
  }
  const sessions: string[] = []
  memory.snapshot(() => {
    for (const projects of [scope.own ? [scope.own] : [], scope.others]) {
      for (const entry of latest(projects.map(({ id }) => id))) if (sessions.push(entry) >= limit) return
    }
  })
  const { entries, more } = pageOf(sessions, RECENT_TOKENS)
  return quoted(entries, entries.length === 0 && 'Memory has no sessions yet.', more && 'Older sessions did not fit.')
}
