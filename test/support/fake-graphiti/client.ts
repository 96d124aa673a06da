import type { GraphitiClient, Reading } from '../../../main/graphiti/clients/client.ts'
import { GraphitiError } from '../../../main/graphiti/clients/error.ts'
import { mayBeCut, onlyWanted, searches } from '../../../main/graphiti/clients/upstream.ts'
import type { FakeGraphiti } from './server.ts'

const READS = { rest: 'recent', mcp: 'group', episodes: 'none', builtin: 'name' } as const

/** A client without HTTP or timers, for simulations. `isDown` makes every call fail before it arrives. */
export function directClient(fake: FakeGraphiti, isDown = () => false): GraphitiClient {
  const { kind } = fake
  const builtin = kind === 'builtin'
  const unreachable = (mayHaveArrived) =>
    new GraphitiError(builtin ? 'starting' : 'unreachable', 'Graphiti cannot be reached.', 'Start it.', mayHaveArrived)
  const whenUp =
    (work) =>
    async (...input) => {
      if (isDown()) throw unreachable(false)
      return work(...input)
    }
  const stored = ({ uuid, name, description }) => ({ id: builtin ? name : uuid, name, description })
  const fact = ({ uuid, text, from, to, time, successor, episodes }) => ({
    id: uuid,
    text,
    from: { id: `node-${from}`, name: builtin ? from : '' },
    to: { id: `node-${to}`, name: builtin ? to : '' },
    validAt: time,
    invalidAt: successor?.time ?? null,
    replacedBy: (builtin && successor?.text) || null,
    episodes: episodes.map((episode) => (builtin ? stored(episode) : { id: episode.uuid })),
  })

  function list(group): Reading {
    if (kind === 'episodes') return { stored: [], complete: false }
    const episodes = kind === 'mcp' ? fake.listedByMcp(group) : fake.database.newest(group, Infinity)
    const mayLookElsewhere = kind === 'mcp' && fake.backend === 'falkordb' && !episodes.length
    return { stored: episodes.map(stored), complete: builtin || !(mayLookElsewhere || mayBeCut(episodes.length)) }
  }

  function find(group, wanted): Reading {
    if (builtin) {
      const statuses = wanted.map(({ name }) => fake.status(group, name))
      const inState = (state) => statuses.filter((status) => status.state === state)
      return {
        stored: inState('stored').map(({ name, tokens }) => ({ id: name, name, description: '', tokens })),
        working: inState('working').map(({ name }) => name),
        failed: inState('failed').map(({ name, cause, fault, tokens }) => ({ name, cause, fault, tokens })),
        complete: true,
      }
    }
    const all = list(group)
    const { stored: found, foundAll } = onlyWanted(all.stored, wanted)
    const [oldest] = kind === 'rest' ? fake.database.newest(group, Infinity) : []
    const reachesBack = !!oldest && wanted.every(({ time }) => oldest.time < time)
    return { stored: found, complete: all.complete || reachesBack || (foundAll && kind !== 'episodes') }
  }

  return {
    kind,
    reads: READS[kind],
    queue: kind === 'rest' ? 'server' : 'group',
    keepsTime: kind !== 'episodes' && fake.release !== '1.0.2',
    send: whenUp((episode) => {
      if (!fake.accept({ ...episode, body: episode.body.toWellFormed() })) throw unreachable(true)
    }),
    find: whenUp(find),
    list: whenUp(list),
    ...searches(
      whenUp((group, query, limit) => (kind === 'episodes' ? [] : fake.database.search(group, query, limit).map(fact))),
    ),
    ...(builtin && {
      remove: whenUp((group, names) => fake.remove(group, names)),
      neighbours: whenUp((group, id) =>
        fake.database
          .facts(group)
          .map(fact)
          .filter(({ from, to }) => from.id === id || to.id === id),
      ),
    }),
    close: async () => {},
  }
}
