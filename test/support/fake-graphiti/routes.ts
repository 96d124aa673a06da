import { setTimeout as sleep } from 'node:timers/promises'
import type { FakeGraphiti } from './server.ts'

export interface Asked {
  method: string
  /** With its query. */
  path: string
  headers: Record<string, string | string[]>
  body: string
}

/** A string body is sent as it is, anything else as JSON. `null` cuts the connection. */
export type Answer = { status?: number; headers?: object; body?: unknown } | null

const iso = (time?: number) => (time === undefined ? null : new Date(time).toISOString())
const invalid = (field) => ({ status: 422, body: { detail: [{ loc: ['body', field], msg: 'Field required' }] } })

export const upstreamFact = (fact) => ({
  uuid: fact.uuid,
  name: 'RELATES_TO',
  fact: fact.text,
  valid_at: iso(fact.time),
  invalid_at: iso(fact.successor?.time),
  source_node_uuid: `node-${fact.from}`,
  target_node_uuid: `node-${fact.to}`,
  episodes: fact.episodes.map(({ uuid }) => uuid),
})

export const upstreamEpisode = ({ uuid, name, group, description, body }) => ({
  uuid,
  name,
  group_id: group,
  source: 'message',
  source_description: description,
  content: body,
})

export const episodeFrom = (fields) => ({
  group: fields.group_id,
  name: fields.name,
  description: fields.source_description ?? '',
  body: fields.episode_body,
  time: fields.reference_time ? Date.parse(fields.reference_time) : Date.now(),
  ...(fields.session && { session: fields.session }),
})

function restRoutes(fake: FakeGraphiti) {
  return {
    'GET /healthcheck': () => ({ body: { status: 'healthy' } }),
    'POST /messages'({ group_id, messages: [message] }) {
      const missing = ['content', 'role', 'role_type'].find((field) => !(field in message))
      if (missing) return invalid(missing)
      const episode_body = `${message.role ?? ''}(${message.role_type}): ${message.content}`
      const acknowledged = fake.accept(
        episodeFrom({ ...message, group_id, episode_body, reference_time: message.timestamp }),
      )
      return acknowledged ? { status: 202, body: { message: 'Queued', success: true } } : null
    },
    'GET /episodes/{group_id}'({ group_id, last_n }) {
      if (!last_n) return invalid('last_n')
      const episodes = fake.database.newest(group_id, Number(last_n))
      return { body: episodes.map((episode) => ({ ...upstreamEpisode(episode), valid_at: iso(episode.time) })) }
    },
    'POST /search': ({ group_ids, query, max_facts = 10 }) => ({
      body: {
        facts: (group_ids ?? []).flatMap((group) => fake.database.search(group, query, max_facts)).map(upstreamFact),
      },
    }),
  }
}

function wrapperRoutes(fake: FakeGraphiti) {
  return {
    'POST /v1/episodes'(fields) {
      const missing = ['group_id', 'name', 'episode_body'].find((field) => !fields[field])
      if (missing) return invalid(missing)
      return fake.accept(episodeFrom(fields)) ? { status: 202, body: fake.status(fields.group_id, fields.name) } : null
    },
  }
}

function builtinRoutes(fake: FakeGraphiti) {
  const brief = ({ name, description, time }) => ({ name, source_description: description, reference_time: iso(time) })
  const facts = (found) => ({
    body: {
      facts: found.map((fact) => ({
        ...upstreamFact(fact),
        source: { uuid: `node-${fact.from}`, name: fact.from },
        target: { uuid: `node-${fact.to}`, name: fact.to },
        replaced_by: fact.successor?.text ?? null,
        episodes: fact.episodes.map(brief),
      })),
    },
  })
  return {
    ...wrapperRoutes(fake),
    'GET /health': () => ({ body: { status: 'healthy', service: 'opencode-memory-graphiti' } }),
    async 'GET /v1/episodes/status'({ group_id, name, wait = 0 }) {
      const end = Date.now() + wait * 1000
      while (fake.status(group_id, name).state === 'working' && Date.now() < end) await sleep(20)
      return { body: fake.status(group_id, name) }
    },
    'GET /v1/episodes': ({ group_id }) => ({ body: { episodes: fake.database.newest(group_id, Infinity).map(brief) } }),
    'POST /v1/episodes/delete'({ group_id, names }) {
      const before = fake.stored(group_id).length
      fake.remove(group_id, names)
      return { body: { deleted: before - fake.stored(group_id).length } }
    },
    'POST /v1/search': ({ group_id, query, limit = 10 }) => facts(fake.database.search(group_id, query, limit)),
    'GET /v1/neighbours': ({ group_id, entity }) =>
      facts(fake.database.facts(group_id).filter(({ from, to }) => [`node-${from}`, `node-${to}`].includes(entity))),
  }
}

/** The three kinds that are FastAPI programs. */
export function answerHttp(fake: FakeGraphiti, { method, path, body }: Asked): Answer | Promise<Answer> {
  const routes = { rest: restRoutes, episodes: wrapperRoutes, builtin: builtinRoutes }[fake.kind](fake)
  const paths = {}
  for (const [verb, route] of Object.keys(routes).map((key) => key.split(' '))) {
    paths[route] = { ...paths[route], [verb.toLowerCase()]: {} }
  }
  const { pathname, searchParams } = new URL(path, 'http://fake')
  if (pathname === '/openapi.json') return { body: { openapi: '3.1.0', paths } }

  const group_id = /^\/episodes\/([^/]+)$/.exec(pathname)?.[1]
  const route = group_id ? '/episodes/{group_id}' : pathname
  const handler = routes[`${method} ${route}`]
  if (handler) return handler({ group_id, ...Object.fromEntries(searchParams), ...JSON.parse(body || '{}') })
  return paths[route]
    ? { status: 405, body: { detail: 'Method Not Allowed' } }
    : { status: 404, body: { detail: 'Not Found' } }
}
