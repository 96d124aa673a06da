import * as z from 'zod/mini'
import type { GraphitiClient } from './client.ts'
import { call, LISTING, type Server } from './http.ts'
import {
  episodeFields,
  EVERY_EPISODE,
  foundFacts,
  instant,
  listedEpisode,
  mayBeCut,
  onlyWanted,
  searches,
  storedEpisode,
} from './upstream.ts'

const listing = z.array(z.extend(listedEpisode, { valid_at: z.string() }))

/** Neo4j orders by the instant and FalkorDB by the text, offset ignored. The later of the two is safe for both. */
const sortsAt = (validAt: string) => Math.max(instant(validAt), instant(validAt.replace(/[+-]\d\d:\d\d$/, '')))

/** Upstream's REST server. */
export function restClient(server: Server): GraphitiClient {
  /** Spares a back-dated episode the widening at each poll. */
  let lastRead = { group: '', times: [] as number[] }

  const newest = (group: string, count: number) =>
    call(server, `/episodes/${encodeURIComponent(group)}?last_n=${count}`, listing, { limits: LISTING })

  return {
    kind: 'rest',
    reads: 'recent',
    queue: 'server',
    keepsTime: true,

    async send(episode) {
      const { group_id, name, episode_body, source_description, reference_time } = episodeFields(episode)
      // The server puts "role(role_type): " before the text, which names its own speakers.
      const message = { name, content: episode_body, role_type: 'system', role: null, source_description }
      const json = { group_id, messages: [{ ...message, timestamp: reference_time }] }
      await call(server, '/messages', z.object({ success: z.optional(z.literal(true)) }), { json })
    },

    async find(group, wanted) {
      const oldest = wanted.reduce((time, episode) => Math.min(time, episode.time), Infinity)
      const knownNewer = lastRead.group === group ? lastRead.times.filter((time) => time >= oldest).length : 0
      for (let count = knownNewer + wanted.length + 1; ; count *= 4) {
        const episodes = await newest(group, count)
        lastRead = { group, times: episodes.map((episode) => sortsAt(episode.valid_at)) }
        const { stored, foundAll } = onlyWanted(episodes.map(storedEpisode), wanted)
        // Equal times come in any order, so only a strictly older episode shows that the reply goes back far enough.
        if (foundAll || lastRead.times.some((time) => time < oldest)) return { stored, complete: true }
        if (episodes.length < count) return { stored, complete: !mayBeCut(episodes.length) }
      }
    },

    async list(group) {
      const episodes = await newest(group, EVERY_EPISODE)
      return { stored: episodes.map(storedEpisode), complete: !mayBeCut(episodes.length) }
    },

    ...searches(async (group, query, limit) => {
      const json = { query, group_ids: [group], max_facts: limit }
      return (await call(server, '/search', foundFacts, { json })).facts
    }),
    close: async () => {},
  }
}
