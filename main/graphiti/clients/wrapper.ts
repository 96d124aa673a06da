import type { GraphitiClient } from './client.ts'
import { GraphitiError } from './error.ts'
import { exchange, isWebPage, jsonBody, ORDINARY, replyError, type Server, succeeded } from './http.ts'
import { episodeFields } from './upstream.ts'

/** A wrapper may run the whole extraction before it answers. */
const EXTRACTING = { ...ORDINARY, seconds: 600 }

/** Somebody's own server with `POST /v1/episodes`, of which nothing else is known. */
export function wrapperClient(server: Server): GraphitiClient {
  const unreadable = async () => ({ stored: [], complete: false })
  return {
    kind: 'episodes',
    reads: 'none',
    queue: 'group',
    keepsTime: false,
    async send(episode) {
      const reply = await exchange(server, '/v1/episodes', { ...jsonBody(episodeFields(episode)), limits: EXTRACTING })
      if (!succeeded(reply) || (isWebPage(reply) && /^\s*</.test(reply.body.toString())))
        throw replyError(server, reply)
    },
    find: unreadable,
    list: unreadable,
    async searchFacts() {
      const remedy = 'Name a Graphiti REST server on the same database in the settings (GRAPHITI_READ_URL).'
      throw new GraphitiError('refused', `The server at ${server.url} takes episodes but offers no search.`, remedy)
    },
    findsProbe: async () => false,
    close: async () => {},
  }
}
