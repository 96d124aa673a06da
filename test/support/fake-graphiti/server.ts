import type { Episode, FailedEpisode } from '../../../main/graphiti/clients/client.ts'
import type { ServerKind } from '../../../shared/api/delivery.ts'
import { FakeDatabase } from './graph.ts'

export interface FakeOptions {
  kind?: ServerKind
  backend?: 'falkordb' | 'neo4j'
  /** Of the MCP server. `patched` no longer moves its FalkorDB driver, and so lists only the group `default_db`. */
  release?: 'current' | 'patched' | '1.0.2'
  /** With `false`, the MCP server gives a tool's result only as text, as older SDKs do. */
  structured?: boolean
  /** Another fake's, for two servers on one database. */
  database?: FakeDatabase
  /** How long a job takes. With `null`, a job ends only by `step()` or `drain()`. */
  jobMs?: number | null
  /** Acknowledges every episode and stores none. */
  storesNothing?: boolean
  /** Whether this episode's job fails. That ends the REST server's worker until `restart()`. */
  fails?: (episode: Episode) => boolean | FailedEpisode['fault']
}

const DEFAULT_GRAPH = 'default_db'

/** What a Graphiti server does behind its routes, faults included. The options can be changed while it runs. */
export class FakeGraphiti {
  kind: ServerKind = 'rest'
  backend: FakeOptions['backend'] = 'falkordb'
  release: FakeOptions['release'] = 'current'
  structured = true
  database = new FakeDatabase()
  jobMs: FakeOptions['jobMs'] = 0
  storesNothing = false
  fails: FakeOptions['fails'] = () => false

  /** Every episode that reached the server, repeats included. */
  received: Episode[] = []
  /** The fate of the next sends, one entry each: lost on the way there, or accepted and the reply lost. */
  lose: ('request' | 'reply')[] = []
  workerDead = false
  /** Counts restarts. An MCP session belongs to one. */
  life = 0
  /** Time spent on jobs. */
  busyMs = 0

  /** The first job of each line is running. */
  #lines = new Map<string, Episode[]>()
  #timers = new Map<string, NodeJS.Timeout>()
  #failures = new Map<string, FailedEpisode['fault']>()
  #driver = DEFAULT_GRAPH

  constructor(options: FakeOptions = {}) {
    Object.assign(this, options)
  }

  /** What a group holds, in order of arrival; without a group, everything, misplaced episodes too. */
  stored(group?: string) {
    return group ? this.database.episodes(group) : this.database.all()
  }

  /** Accepted and not finished. */
  get jobs() {
    return [...this.#lines.values()].flat()
  }

  /** Takes a send. False if its sender gets no acknowledgement. */
  accept(episode: Episode): boolean {
    const lost = this.lose.shift()
    if (lost === 'request') return false
    this.received.push(episode)
    const known =
      this.kind === 'builtin' && ['working', 'stored'].includes(this.status(episode.group, episode.name).state)
    if (!known && !this.storesNothing && !this.workerDead) {
      const line = this.kind === 'rest' ? '' : episode.group
      if (!this.#lines.has(line)) this.#lines.set(line, [])
      if (this.#lines.get(line).push(episode) === 1) this.#start(line)
    }
    return !lost
  }

  /** Ends one running job: the `choice`th, counted round, where several groups run. False if there is none. */
  step(choice = 0): boolean {
    const lines = [...this.#lines.keys()]
    if (lines.length) this.#finish(lines[choice % lines.length])
    return lines.length > 0
  }

  drain() {
    while (this.step());
  }

  /** Drops every job, running or waiting. What is stored stays. */
  restart() {
    this.#dropJobs()
    this.#failures.clear()
    this.#driver = DEFAULT_GRAPH
    this.workerDead = false
    this.life++
  }

  /** What the MCP server's `get_episodes` sees of a group. */
  listedByMcp(group: string) {
    const episodes = this.database.episodes(group, this.backend === 'falkordb' ? this.#driver : group)
    return episodes.sort((a, b) => (a.uuid < b.uuid ? 1 : -1)).slice(0, this.database.resultLimit)
  }

  /** As the built-in server tells it. */
  status(group: string, name: string) {
    const named = (episode) => episode.group === group && episode.name === name
    const saved = this.stored(group).find(named)
    const fault = this.#failures.get(`${group}/${name}`) ?? null
    const state = saved ? 'stored' : this.jobs.some(named) ? 'working' : fault ? 'failed' : 'unknown'
    const tokens = saved ? { input: 3000 + saved.body.length, output: 100 } : { input: 0, output: 0 }
    if (state !== 'failed') return { name, state, cause: null, fault: null, tokens }
    return { name, state, cause: 'The LLM was asked to fail.', fault, tokens }
  }

  /** As the built-in server does it: jobs of those names are cancelled too. */
  remove(group: string, names: string[]) {
    this.database.remove(group, names)
    for (const name of names) this.#failures.delete(`${group}/${name}`)
    const jobs = this.#lines.get(group)
    if (!jobs) return
    const kept = jobs.filter(({ name }) => !names.includes(name))
    this.#lines.set(group, kept)
    if (kept[0] !== jobs[0]) this.#start(group)
  }

  get #movesDriver() {
    return this.kind === 'mcp' && this.backend === 'falkordb' && this.release !== 'patched'
  }

  #start(line: string) {
    clearTimeout(this.#timers.get(line))
    const [episode] = this.#lines.get(line)
    if (!episode) return void this.#lines.delete(line)
    if (this.#movesDriver) this.#driver = episode.group
    const { jobMs } = this
    if (jobMs === null) return
    const timer = setTimeout(() => ((this.busyMs += jobMs), this.#finish(line)), jobMs)
    this.#timers.set(line, timer)
  }

  #finish(line: string) {
    const episode = this.#lines.get(line).shift()
    const failure = !/^[\w-]+$/.test(episode.group) || !episode.body.isWellFormed() || this.fails(episode)
    if (failure && this.kind === 'rest') {
      this.workerDead = true
      return this.#dropJobs()
    }
    if (failure) this.#failures.set(`${episode.group}/${episode.name}`, failure === true ? 'episode' : failure)
    else {
      const time = this.release === '1.0.2' ? Date.now() : episode.time
      this.database.save({ ...episode, time }, this.#movesDriver ? this.#driver : episode.group)
    }
    this.#start(line)
  }

  #dropJobs() {
    for (const timer of this.#timers.values()) clearTimeout(timer)
    this.#lines.clear()
  }
}
