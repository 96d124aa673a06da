import * as z from 'zod/mini'
import type { Episode, GraphitiClient } from './client.ts'
import { BRIEF_LISTING, call, type Server } from './http.ts'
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

  /** Asks for more and more of the newest episodes, until they reach back past `since` or hold all that is wanted. */
  async function readBack(group: string, since: number, atLeast: number, wanted?: Pick<Episode, 'name'>[]) {
    const knownNewer = lastRead.group === group ? lastRead.times.filter((time) => time >= since).length : 0
    for (let count = knownNewer + atLeast; ; count *= 4) {
      const path = `/episodes/${encodeURIComponent(group)}?last_n=${count}`
      const episodes = await call(server, path, listing, { limits: BRIEF_LISTING })
      const stored = episodes.map(storedEpisode)
      lastRead = { group, times: episodes.map((episode) => sortsAt(episode.valid_at)) }
      // Equal times come in any order, so only a strictly older episode shows that the reply goes back far enough.
      const farEnough = lastRead.times.some((time) => time < since)
      if (farEnough || (wanted && onlyWanted(stored, wanted).foundAll)) return { stored, complete: true }
      if (stored.length < count) return { stored, complete: !mayBeCut(stored.length) }
    }
  }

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
      const reading = await readBack(group, oldest, wanted.length + 1, wanted)
      return { ...reading, stored: onlyWanted(reading.stored, wanted).stored }
    },

    list: (group, since) => readBack(group, since ?? -Infinity, since === undefined ? EVERY_EPISODE : 8),

    ...searches(async (group, query, limit) => {
      const json = { query, group_ids: [group], max_facts: limit }
      return (await call(server, '/search', foundFacts, { json })).facts
    }),
    close: async () => {},
  }
}
