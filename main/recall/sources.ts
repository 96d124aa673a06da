import type { Fact } from '../../shared/api/recall.ts'
import type { GraphFact } from '../graphiti/clients/client.ts'
import { type EpisodeKeys, isMarker, parseEpisode } from '../graphiti/episode-name.ts'
import { episodeById } from '../memory/episodes.ts'
import { wordsOf } from '../memory/search-text.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import type { Scope, SessionState } from './scope.ts'

type Source = Fact['sources'][number]
type Episode = GraphFact['episodes'][number]

const MOST_SOURCES = 10

/** The built-in server names a fact's episodes. Upstream's give only ids, which delivery noted when it read them back. */
function keysOf(memory: Sqlite, { id, name, description = '' }: Episode): EpisodeKeys | null | undefined {
  if (name !== undefined) return parseEpisode({ name, description })
  const known = memory.value<number>('SELECT id FROM episode WHERE graph_id = ?', id)
  return known === undefined ? null : episodeById(memory, known)
}

/** Where a turn that was sent from `session` may be read now: there, or in a fork that has outlived it. */
function sourceOf(memory: Sqlite, scope: Scope, session: string, turn: string): Source | undefined {
  const created = parseInt(turn)
  const projectId = memory.value<number>(
    'SELECT project_id FROM session WHERE opencode_id = :session UNION SELECT project_id FROM withheld WHERE opencode_id = :session',
    { session },
  )
  const holder = memory
    .all<SessionState & { title: string }>(
      `SELECT opencode_id AS session, title, session.project_id AS projectId, parent, deleted
       FROM turn JOIN session_turn ON turn_id = turn.id JOIN session ON session.id = session_id
       WHERE key = ? ORDER BY opencode_id != ?, session.created`,
      turn,
      session,
    )
    .find((candidate) => scope.shows(candidate, created))
  if (holder) return { session: holder.session, title: holder.title, turn }
  // A session that this computer has never seen is a teammate's, or one from another of the user's machines.
  const elsewhere = { session, projectId: scope.own?.id ?? 0, parent: null, deleted: false }
  return projectId === undefined && scope.shows(elsewhere, created) ? { session, title: '', turn } : undefined
}

/** An episode may hold several turns. A fact is taken to come from the one that has most of its words. */
function likeliest(memory: Sqlite, sources: Source[], fact: string): Source | undefined {
  if (sources.length < 2) return sources[0]
  const words = wordsOf(fact)
  const shared = sources.map(({ turn }) => {
    const steps = memory.value<string>('SELECT substr(steps, 1, 16384) FROM turn WHERE key = ?', turn) ?? ''
    const said = new Set(wordsOf(steps.replaceAll('\\n', ' ')))
    return words.filter((word) => said.has(word)).length
  })
  return sources[shared.indexOf(Math.max(...shared))]
}

/** The latest first. Undefined when the fact is known to come only from what may not be shown, such as markers. */
function sourcesOf(
  memory: Sqlite,
  scope: Scope,
  { episodes, text }: GraphFact,
  showsUnknown: boolean,
): Source[] | undefined {
  const sources = new Map<string, Source>()
  let hasUnknown = episodes.length === 0
  for (const episode of episodes.toReversed()) {
    if (isMarker(episode.name ?? '')) continue
    const keys = keysOf(memory, episode)
    if (!keys) hasUnknown = true
    if (keys?.kind !== 'turns') continue
    const source = likeliest(
      memory,
      keys.spans.flatMap(({ key }) => sourceOf(memory, scope, keys.session, key) ?? []),
      text,
    )
    if (source && sources.set(source.turn, source).size === MOST_SOURCES) break
  }
  return sources.size > 0 || (hasUnknown && showsUnknown) ? [...sources.values()] : undefined
}

/** Upstream does not say what replaced a fact, but Graphiti ends one at the very time that its contradiction begins. */
function replacementOf(fact: GraphFact, among: GraphFact[]): GraphFact | undefined {
  if (fact.replacedBy !== null) return among.find(({ text }) => text === fact.replacedBy)
  const entities = [fact.from.id, fact.to.id].filter(Boolean)
  const [only, ...more] = among.filter(
    (other) =>
      other !== fact &&
      fact.invalidAt !== null &&
      other.validAt === fact.invalidAt &&
      (entities.includes(other.from.id) || entities.includes(other.to.id)),
  )
  return more.length === 0 ? only : undefined
}

/** The facts that may be shown, each with the turns that it came from. `showsUnknown` admits those whose episodes we cannot identify. */
export function withSources(memory: Sqlite, scope: Scope, found: GraphFact[], showsUnknown: boolean): Fact[] {
  const sources = memory.snapshot(
    () => new Map(found.map((fact) => [fact, sourcesOf(memory, scope, fact, showsUnknown)])),
  )
  return found.flatMap((fact) => {
    const { episodes: _, ...fields } = fact
    const own = sources.get(fact)
    const replacement = replacementOf(fact, found)
    const replacedBy = replacement ? (sources.get(replacement) ? replacement.text : null) : fact.replacedBy
    return own ? [{ ...fields, replacedBy, sources: own }] : []
  })
}
