import * as z from 'zod/mini'
import type { GraphFact, GraphitiClient, Reading } from './client.ts'
import { GraphitiError } from './error.ts'
import { call, LISTING } from './http.ts'
import { episodeFields, factTime, searches } from './upstream.ts'

const LONGEST_WAIT_SECONDS = 30
const MOST_FACTS = 200
const NAMES_PER_DELETE = 2000

const health = z.object({ service: z.literal('opencode-memory-graphiti') })
const status = z.object({
  state: z.enum(['unknown', 'working', 'stored', 'failed']),
  cause: z.nullable(z.string()),
  fault: z.nullable(z.enum(['episode', 'service'])),
  tokens: z.object({ input: z.number(), output: z.number() }),
})
const episodes = z.array(
  z.pipe(
    z.object({ name: z.string(), source_description: z.string() }),
    z.transform(({ name, source_description }) => ({ id: name, name, description: source_description })),
  ),
)
const entity = z.pipe(
  z.object({ uuid: z.string(), name: z.string() }),
  z.transform(({ uuid, name }) => ({ id: uuid, name })),
)
const fact = z.object({
  uuid: z.string(),
  fact: z.string(),
  source: entity,
  target: entity,
  valid_at: factTime,
  invalid_at: factTime,
  replaced_by: z.nullable(z.string()),
  episodes,
})

const query = (values: Record<string, string>) => new URLSearchParams(values).toString()

/** Our own server. Its port and token change at each start, so `address` is asked for every request. */
export async function builtinClient(
  address: () => { url: string; token: string } | null,
  signal?: AbortSignal,
): Promise<GraphitiClient> {
  async function ask<Shape extends z.ZodMiniType>(path: string, shape: Shape, json?: object) {
    const now = address()
    if (!now) throw notRunning(false)
    try {
      return await call({ url: now.url, key: now.token, signal }, path, shape, { json, limits: LISTING })
    } catch (error) {
      const gone = error instanceof GraphitiError && ['unreachable', 'unauthorized'].includes(error.fault)
      throw gone ? notRunning(error.mayHaveArrived) : error
    }
  }

  async function facts(path: string, json?: object): Promise<GraphFact[]> {
    const reply = await ask(path, z.object({ facts: z.array(fact) }), json)
    return reply.facts.map((found) => ({
      id: found.uuid,
      text: found.fact,
      from: found.source,
      to: found.target,
      validAt: found.valid_at,
      invalidAt: found.invalid_at,
      replacedBy: found.replaced_by,
      episodes: found.episodes,
    }))
  }

  await ask('/health', health)
  return {
    kind: 'builtin',
    reads: 'name',
    queue: 'group',
    keepsTime: true,

    async send(episode) {
      await ask('/v1/episodes', status, { ...episodeFields(episode), session: episode.session })
    },

    async find(group_id, wanted, waitSeconds = 0) {
      const reading: Required<Reading> = { stored: [], working: [], failed: [], complete: true }
      for (const [index, { name }] of wanted.entries()) {
        const wait = String(index ? 0 : Math.min(waitSeconds, LONGEST_WAIT_SECONDS))
        const { state, cause, fault, tokens } = await ask(
          `/v1/episodes/status?${query({ group_id, name, wait })}`,
          status,
        )
        if (state === 'stored') reading.stored.push({ id: name, name, description: '', tokens })
        if (state === 'working') reading.working.push(name)
        if (state === 'failed') reading.failed.push({ name, cause: cause ?? '', fault: fault ?? 'service', tokens })
      }
      return reading
    },

    async list(group_id) {
      const reply = await ask(`/v1/episodes?${query({ group_id })}`, z.object({ episodes }))
      return { stored: reply.episodes, complete: true }
    },

    async remove(group_id, names) {
      for (let start = 0; start < names.length; start += NAMES_PER_DELETE) {
        const json = { group_id, names: names.slice(start, start + NAMES_PER_DELETE) }
        await ask('/v1/episodes/delete', z.object({ deleted: z.number() }), json)
      }
    },

    ...searches((group_id, text, limit) =>
      facts('/v1/search', { group_id, query: text, limit: Math.min(limit, MOST_FACTS) }),
    ),
    neighbours: (group_id, id) => facts(`/v1/neighbours?${query({ group_id, entity: id })}`),
    close: async () => {},
  }
}

function notRunning(mayHaveArrived: boolean): GraphitiError {
  const remedy = 'It runs with the app, "opencode-memory watch" and "opencode-memory sync".'
  return new GraphitiError('starting', 'The built-in Graphiti is not running.', remedy, mayHaveArrived)
}
