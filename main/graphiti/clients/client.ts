import type { ServerKind } from '../../../shared/api/delivery.ts'
import type { Entity } from '../../../shared/api/recall.ts'
import type { Tokens } from '../cost.ts'

export interface Episode {
  group: string
  /** The key by which it is read back. */
  name: string
  /** Comes back unchanged, like the name. */
  description: string
  body: string
  /** Epoch milliseconds. Best distinct within a group, and not in the future, where Neo4j hides it. */
  time: number
  /** OpenCode's session id. The built-in server gives the LLM that session's previous episode as context. */
  session?: string
}

export interface StoredEpisode {
  /** As in `GraphFact.episodes`. */
  id: string
  name: string
  /** Empty from the built-in server's `find`. */
  description: string
  /** What its extraction really cost. Only the built-in server knows. */
  tokens?: Tokens
}

/** What one read of a group showed. */
export interface Reading {
  /** An episode that is stored twice is here twice. */
  stored: StoredEpisode[]
  /** Whether an episode that is missing here is surely not stored. It may still be waiting in the server's queue. */
  complete: boolean
  /** Names that are accepted and not finished. Only the built-in server knows. */
  working?: string[]
  /** Only the built-in server knows. */
  failed?: FailedEpisode[]
}

export interface FailedEpisode {
  name: string
  /** May quote the LLM, so redact it. */
  cause: string
  /** `service` is the LLM, the embedder or the database: any other episode would have failed too. */
  fault: 'episode' | 'service'
  tokens: Tokens
}

export interface GraphFact {
  id: string
  text: string
  from: Entity
  to: Entity
  validAt: number | null
  invalidAt: number | null
  /** The text of the fact that replaced it. Only the built-in server knows. */
  replacedBy: string | null
  /** The episodes that state it. Upstream's servers give only ids; the built-in one adds name and description. */
  episodes: { id: string; name?: string; description?: string }[]
}

/**
 * One Graphiti server, identified. No method retries a write. Each fails with a `GraphitiError`, or with the abort
 * reason of the signal that the client was made with.
 */
export interface GraphitiClient {
  readonly kind: ServerKind
  /**
   * What `find` costs, and so how often to ask:
   * - `name`: next to nothing, and it tells working and failed episodes too, and sending a name twice is safe,
   *   so no markers are needed.
   * - `recent`: the text of every episode that is dated later than the oldest wanted one.
   * - `group`: the text of the whole group. On FalkorDB it may show nothing even so: see `findsProbe`.
   * - `none`: nothing can be read back, and every reading is empty and incomplete.
   */
  readonly reads: 'name' | 'recent' | 'group' | 'none'
  /**
   * Where jobs wait in line, and so where a marker must go to prove that an earlier job is over. With `group`, never
   * have two groups in flight: on FalkorDB, overlapping jobs put an episode into the other group's graph.
   */
  readonly queue: 'server' | 'group'
  /**
   * False where the server may date an episode by its arrival: a wrapper, and release 1.0.2 of the MCP server,
   * which also cannot leave the group's last ten episodes out of its prompts.
   */
  readonly keepsTime?: boolean

  /** Resolves on the acknowledgement, which proves nothing. */
  send(episode: Episode): Promise<void>
  /**
   * Looks for these episodes with as little reading as the server allows. `stored` holds only wanted names, all from
   * one reply: an episode that is missing beside a later marker, in a complete reading, is lost. The built-in server
   * holds its reply back for up to `waitSeconds` (30 at most) while the first wanted episode is working.
   */
  find(group: string, wanted: Pick<Episode, 'name' | 'time'>[], waitSeconds?: number): Promise<Reading>
  /**
   * A group's episodes: at least those dated `since` or later, and by default all.
   * Upstream's servers send their text too, so this is for rare use.
   */
  list(group: string, since?: number): Promise<Reading>
  /** Best first, and without the facts of probes. */
  searchFacts(group: string, query: string, limit: number): Promise<GraphFact[]>
  /**
   * Whether a fact search finds what was sent as `probeBody(time)`. If it does, and a later `find` still misses that
   * episode, the server stores but cannot list this group. If neither shows it, the server may be storing nothing.
   */
  findsProbe(group: string, time: number): Promise<boolean>

  /** Deletes episodes, with the facts that no other episode supports. Unknown names are fine. Built-in only. */
  remove?(group: string, names: string[]): Promise<void>
  /** The facts around an entity. Built-in only. */
  neighbours?(group: string, entity: string): Promise<GraphFact[]>
  /** Never fails. */
  close(): Promise<void>
}
