import type { EpisodePreview } from '../../shared/api/delivery.ts'
import type { Context } from '../engine/context.ts'
import { episodeById, type EpisodeState } from '../memory/episodes.ts'
import type { Project } from '../memory/projects.ts'
import { currentDestination } from './destination.ts'
import { nameEpisode } from './episode-name.ts'
import { bodyOf, headOf } from './episode-text.ts'
import { bySession, partsOf, planEpisodes, sessionFacts } from './plan.ts'
import { HOLDER } from './queue.ts'

const shown = (state: EpisodeState) => (state === 'sending' || state === 'unchecked' ? 'sent' : state)

/** The episodes that hold a session's turns, followed by those that would carry the rest. */
export function previewSession(context: Context, project: Project, sessionRowId: number): EpisodePreview[] {
  const { memory } = context
  const { target, connection } = currentDestination(context).routeOf(project)
  const { group } = target
  const session = sessionFacts(memory, sessionRowId)

  const recorded = memory.tuples<[number]>(
    `SELECT episode_id FROM session_turn JOIN turn_span USING (turn_id) WHERE session_id = :row AND destination_id = :target
     UNION SELECT id FROM episode WHERE session = :session AND destination_id = :target AND kind = 'undone'`,
    { row: sessionRowId, target: target.id, session: session.id },
  )
  const previews = recorded.flatMap(([id]): EpisodePreview[] => {
    const episode = episodeById(memory, id)!
    const parts = episode.kind === 'turns' ? partsOf(memory, episode) : []
    const head = episode.head || (parts[0] && headOf(session, parts[0].turn))
    return head
      ? [{ name: episode.name, group, body: bodyOf(head, parts, episode.toolOutput), state: shown(episode.state) }]
      : []
  })

  for (const queued of [1, 0]) {
    const turns = memory.tuples<[number, number]>(
      `SELECT * FROM (
         SELECT turn.id, (${HOLDER}) AS holder FROM session_turn AS held JOIN turn ON turn.id = held.turn_id
         WHERE held.session_id = :row AND :queued = EXISTS (SELECT 1 FROM outbox WHERE turn_id = turn.id AND wanted >= :since)
         ORDER BY created
       ) WHERE holder`,
      {
        row: sessionRowId,
        queued,
        since: connection.since,
        forgotten: JSON.stringify(context.config().forgottenSessions),
      },
    )
    for (const [rowId, turnIds] of bySession(turns)) {
      const holder = sessionFacts(memory, rowId)
      for (const { head, parts } of planEpisodes(context, target.id, holder, turnIds)) {
        const { name } = nameEpisode({ kind: 'turns', session: holder.id, spans: parts.map(({ span }) => span) })
        const body = bodyOf(head, parts, context.config().includeToolOutput)
        previews.push({ name, group, body, state: queued ? 'queued' : 'not queued' })
      }
    }
  }
  return previews
}
