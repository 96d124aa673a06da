import type { Context } from '../engine/context.ts'
import { coverageOf, type EpisodeRecord } from '../memory/episodes.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import { turnById } from '../memory/turns.ts'
import { headOf, type SessionFacts } from './episode-text.ts'
import { pack, type Packed, type Part } from './packing.ts'

export function sessionFacts(memory: Sqlite, rowId: number): SessionFacts {
  return memory.get<SessionFacts>(
    `SELECT opencode_id AS id, title, project.directory FROM session JOIN project ON project.id = project_id
     WHERE session.id = ?`,
    rowId,
  )!
}

/** The episodes that would carry what a destination lacks of these turns. Each turn is read only when it is reached. */
export function planEpisodes(
  context: Context,
  destinationId: number,
  session: SessionFacts,
  turnIds: number[],
): Generator<Packed> {
  const { memory } = context
  function* missingParts(): Generator<Part> {
    for (const id of turnIds) {
      const turn = turnById(memory, id)!
      const { missing } = coverageOf(memory, destinationId, { id, key: turn.key, stepCount: turn.steps.length })
      for (const span of missing) yield { turn, span }
    }
  }
  return pack(missingParts(), {
    headOf: (first) => headOf(session, first),
    toolOutput: context.config().includeToolOutput,
  })
}

/** Turn ids by session row, each in the order given. */
export function bySession(turns: [turnId: number, sessionRowId: number][]): Map<number, number[]> {
  const sessions = new Map<number, number[]>()
  for (const [turnId, rowId] of turns) {
    if (!sessions.has(rowId)) sessions.set(rowId, [])
    sessions.get(rowId)!.push(turnId)
  }
  return sessions
}

/** An episode's parts, without those whose turn has left the memory. */
export function partsOf(memory: Sqlite, episode: EpisodeRecord): Part[] {
  const sql = 'SELECT turn_id FROM turn_span WHERE episode_id = ? AND key = ?'
  return episode.spans.flatMap((span) => {
    const id = memory.value<number>(sql, episode.id, span.key)
    return id === undefined ? [] : [{ turn: turnById(memory, id)!, span }]
  })
}
