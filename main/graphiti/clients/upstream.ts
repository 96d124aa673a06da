import * as z from 'zod/mini'
import type { Episode, GraphFact, GraphitiClient, StoredEpisode } from './client.ts'
import { isProbeFact, probeQuery } from './probe.ts'

/** An episode in the words of Graphiti's `add_episode`, which its MCP server and `/v1/episodes` share. */
export function episodeFields(episode: Episode) {
  return {
    group_id: episode.group,
    name: episode.name,
    // Half of a surrogate pair fails the job after the LLM is paid, and ends the REST server's worker for good.
    episode_body: episode.body.toWellFormed(),
    source: 'message',
    source_description: episode.description.toWellFormed(),
    reference_time: new Date(episode.time).toISOString(),
  }
}

export const EVERY_EPISODE = 1_000_000

export const listedEpisode = z.object({ uuid: z.string(), name: z.string(), source_description: z.nullish(z.string()) })

export function storedEpisode({ uuid, name, source_description }: z.infer<typeof listedEpisode>): StoredEpisode {
  return { id: uuid, name, description: source_description ?? '' }
}

/** Epoch milliseconds. A time without an offset is UTC. */
export function instant(text: string): number {
  return Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(text) ? text : `${text}Z`)
}

export const factTime = z.pipe(
  z.nullish(z.string()),
  z.transform((text) => (text && instant(text)) || null),
)

export const foundFacts = z.object({
  facts: z.array(
    z.pipe(
      z.object({
        uuid: z.string(),
        fact: z.string(),
        valid_at: factTime,
        invalid_at: factTime,
        // Older REST servers leave these three out.
        source_node_uuid: z.nullish(z.string()),
        target_node_uuid: z.nullish(z.string()),
        episodes: z.nullish(z.array(z.string())),
      }),
      z.transform((fact): GraphFact => ({
        id: fact.uuid,
        text: fact.fact,
        from: { id: fact.source_node_uuid ?? '', name: '' },
        to: { id: fact.target_node_uuid ?? '', name: '' },
        validAt: fact.valid_at,
        invalidAt: fact.invalid_at,
        replacedBy: null,
        episodes: (fact.episodes ?? []).map((id) => ({ id })),
      })),
    ),
  ),
})

/** Both searches of a client, from the server's own. */
export function searches(search: GraphitiClient['searchFacts']): Pick<GraphitiClient, 'searchFacts' | 'findsProbe'> {
  return {
    async searchFacts(group, query, limit) {
      const facts = await search(group, query.toWellFormed(), limit)
      return facts.filter((fact) => !isProbeFact(fact.text))
    },
    async findsProbe(group, time) {
      const facts = await search(group, probeQuery(time), 50)
      return facts.some((fact) => isProbeFact(fact.text, time))
    },
  }
}

/**
 * FalkorDB cuts a result at its RESULTSET_SIZE (10,000 in its container image) and says nothing.
 * A round count is the only sign of it.
 */
export const mayBeCut = (count: number) => count > 0 && count % 100 === 0

export function onlyWanted(episodes: StoredEpisode[], wanted: Pick<Episode, 'name'>[]) {
  const names = new Set(wanted.map(({ name }) => name))
  const stored = episodes.filter(({ name }) => names.has(name))
  return { stored, foundAll: new Set(stored.map(({ name }) => name)).size === names.size }
}
