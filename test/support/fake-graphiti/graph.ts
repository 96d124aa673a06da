import { createHash } from 'node:crypto'
import type { Episode } from '../../../main/graphiti/clients/client.ts'
import { statementsOf } from './extract.ts'

export interface Saved extends Episode {
  uuid: string
}

const digest = (text) => createHash('sha1').update(text).digest('hex').slice(0, 32)

/** A graph database. On FalkorDB each group has a graph of its own name, which a server can get wrong. */
export class FakeDatabase {
  /** FalkorDB's RESULTSET_SIZE. */
  resultLimit = Infinity
  #graphs = new Map<string, Saved[]>()
  #saved = 0

  save(episode: Episode, graph = episode.group) {
    if (!this.#graphs.has(graph)) this.#graphs.set(graph, [])
    // In no useful order, like the real ones, yet the same in every run.
    this.#graphs.get(graph).push({ ...episode, uuid: digest(String(this.#saved++)) })
  }

  remove(group: string, names: string[]) {
    const kept = this.episodes(group).filter(({ name }) => !names.includes(name))
    this.#graphs.set(group, kept)
  }

  /** A group's episodes in one graph, in order of arrival. */
  episodes(group: string, graph = group) {
    return (this.#graphs.get(graph) ?? []).filter((episode) => episode.group === group)
  }

  /** Every episode, with the graph that it ended up in. */
  all() {
    return [...this.#graphs].flatMap(([graph, episodes]) => episodes.map((episode) => ({ ...episode, graph })))
  }

  /** The episodes with the latest times, oldest first. */
  newest(group: string, count: number) {
    const sorted = this.episodes(group).sort((a, b) => b.time - a.time || (a.uuid < b.uuid ? 1 : -1))
    return sorted.slice(0, Math.min(count, this.resultLimit)).reverse()
  }

  /** Equal sentences are one fact. A later "A runs on C" ends "A runs on B". */
  facts(group: string) {
    const facts = new Map()
    for (const episode of this.episodes(group)) {
      for (const { text, from, to } of statementsOf(episode.body)) {
        if (!facts.has(text)) facts.set(text, { uuid: digest(text), text, from, to, time: episode.time, episodes: [] })
        facts.get(text).episodes.push(episode)
      }
    }
    const hosts = [...facts.values()].filter((fact) => fact.text.includes(' runs on ')).sort((a, b) => a.time - b.time)
    for (const fact of hosts) {
      fact.successor = hosts.find(({ from, to, time }) => from === fact.from && to !== fact.to && time > fact.time)
    }
    return [...facts.values()]
  }

  /** Facts by how many words they share with the query. */
  search(group: string, query: string, limit: number) {
    const words = query.toLowerCase().match(/\w+/g) ?? []
    const score = ({ text }) => words.filter((word) => text.toLowerCase().match(/\w+/g).includes(word)).length
    const found = this.facts(group).filter((fact) => !words.length || score(fact))
    return found.sort((a, b) => score(b) - score(a)).slice(0, limit)
  }
}
