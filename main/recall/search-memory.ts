import type { Fact } from '../../shared/api/recall.ts'
import { messageOf } from '../../shared/errors.ts'
import { clock } from '../cli/table.ts'
import type { Context } from '../engine/context.ts'
import type { Project } from '../memory/projects.ts'
import { type Found, search, type SearchOptions } from '../memory/search.ts'
import { inline, pageOf, quoted } from './answer.ts'
import { askGraphiti, groupOf, searching } from './facts.ts'
import type { Scope } from './scope.ts'

export const SEARCH_TOKENS = 2500
/** An agent is waiting. A healthy server needs one embedding call and one query. */
const GRAPHITI_SECONDS = 3
/** Each further group costs the user an embedding call. */
const MOST_OTHER_GROUPS = 2

/** A session whose title alone matches gets one place, or any that turns leave free, as a title says little. */
function findAmong(context: Context, scope: Scope, projects: Project[], query: string, limit: number): Found[] {
  if (projects.length === 0) return []
  const find = (fields: SearchOptions['fields']) =>
    search(context.memory, {
      query,
      anyWord: true,
      fields,
      projectIds: projects.map(({ id }) => id),
      visible: (holder) => scope.shows(holder, holder.updated),
      limit,
      excerptLength: 300,
    }).filter((hit) => scope.shows({ ...hit, parent: null, deleted: false }, hit.time))
  const turns = find(['prompt', 'answer', 'tool'])
  const titles = find(['title']).filter(({ session }) => !turns.some((turn) => turn.session === session))
  return turns.toSpliced(Math.max(1, limit - 1), 0, ...titles).slice(0, limit)
}

function findTurns(context: Context, scope: Scope, query: string, limit: number): Found[] {
  const among = (projects: Project[]) => findAmong(context, scope, projects, query, limit)
  const own = among(scope.own ? [scope.own] : [])
  const others = among(scope.others)
  // Other projects get up to a third of the places, and any that the own one leaves free.
  const first = own.slice(0, limit - Math.min(others.length, Math.floor(limit / 3)))
  return [...first, ...others].slice(0, limit)
}

/** The query is text of the current project, so it leaves this computer only if that project's turns may. */
function groupsToAsk(context: Context, scope: Scope, hits: Found[]): string[] {
  const own = scope.own && groupOf(context, scope.own)
  if (!own) return []
  const others = scope.others
    .filter(({ id }) => hits.some((hit) => hit.projectId === id))
    .flatMap((project) => groupOf(context, project) ?? [])
  return [...new Set([own, ...others])].slice(0, 1 + MOST_OTHER_GROUPS)
}

async function findFacts(context: Context, scope: Scope, groups: string[], query: string, limit: number) {
  if (groups.length === 0) return { facts: [] }
  try {
    const { facts } = await askGraphiti(context, scope, GRAPHITI_SECONDS, searching(groups, query, limit))
    return { facts: facts.slice(0, limit) }
  } catch (error) {
    return { facts: [], failure: `Only the local index was searched: ${inline(messageOf(error), 160)}` }
  }
}

const day = (time: number) => clock(time).slice(0, 10)

function factEntry({ text, validAt, invalidAt, replacedBy, sources }: Fact, all: Fact[]): string {
  const ended = invalidAt !== null && invalidAt <= Date.now()
  const dates = [validAt !== null && `from ${day(validAt)}`, invalidAt !== null && `until ${day(invalidAt)}`]
  const held = dates.filter(Boolean).join(' ')
  // A replacement that was not found itself has unknown sources, which may be hidden ones.
  const replacement = all.find((other) => other.text === replacedBy)
  const source = sources[0]
  const place = source && `session ${inline(source.session, 60)}, turn ${source.turn}`
  return [
    `- ${ended ? '[SUPERSEDED] ' : ''}${inline(text, 300)}${held && ` (${held})`}`,
    ...(replacement ? [`  replaced by: ${inline(replacement.text, 120)}`] : []),
    `  source: ${place ?? 'the knowledge graph'}${source?.title ? `, "${inline(source.title, 60)}"` : ''}`,
  ].join('\n')
}

function turnEntry({ session, turn, title, time, preview, projectId }: Found, scope: Scope): string {
  const other = scope.others.find(({ id }) => id === projectId)
  const source = [
    `session ${inline(session, 60)}`,
    turn && `turn ${turn}`,
    `"${inline(title, 60)}"`,
    other && `in the other project ${inline(other.name, 40)}`,
  ]
  return `- ${day(time)}: ${inline(preview, 320)}\n  source: ${source.filter(Boolean).join(', ')}`
}

export async function searchMemory(context: Context, scope: Scope, { query, limit }: { query: string; limit: number }) {
  const hits = findTurns(context, scope, query, limit)
  const { facts, failure } = await findFacts(context, scope, groupsToAsk(context, scope, hits), query, limit)
  const titled = (title: string, entries: string[]) => entries.map((entry, at) => (at ? entry : `${title}\n${entry}`))
  const factEntries = titled(
    'Facts:',
    facts.map((fact) => factEntry(fact, facts)),
  )
  const turnEntries = titled(
    'Turns:',
    hits.map((hit) => turnEntry(hit, scope)),
  )
  const shownFacts = pageOf(factEntries, hits.length > 0 ? SEARCH_TOKENS / 2 : SEARCH_TOKENS)
  const { entries, more } = pageOf([...shownFacts.entries, ...turnEntries], SEARCH_TOKENS)
  return quoted(
    entries,
    entries.length > 0
      ? 'read_memory gives a turn in full.'
      : 'Nothing in memory matches. Try other words, or recent_memory.',
    (more || shownFacts.more) && 'Further matches did not fit: ask more narrowly.',
    failure,
  )
}
