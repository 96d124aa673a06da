import type { Hit } from '../../shared/api/history.ts'
import type { Step } from '../../shared/turn.ts'
import { excerptsOf, PREVIEW_LENGTH } from './search-excerpt.ts'
import { type Column, columnOf, textOf } from './search-index.ts'
import { allWords, anyWords, expressionOf } from './search-query.ts'
import { type SessionFilter, sessionCondition } from './session-filter.ts'
import type { Sqlite } from './sqlite.ts'

export interface SearchOptions extends SessionFilter {
  query: string
  /** Ranks by any of the words, for a question in plain language. Otherwise all of them must match. */
  anyWord?: boolean
  /** Where to look; by default everywhere. */
  fields?: (Column | 'title')[]
  /** A turn is shown under the oldest session that holds it and passes this, or not at all. */
  visible?: (session: Holder) => boolean
  limit: number
  offset?: number
  /** Characters of `preview`. */
  excerptLength?: number
}

export interface Holder {
  session: string
  projectId: number
  title: string
  directory: string
  parent: string | null
  deleted: number
  updated: number
}

export interface Found extends Hit {
  projectId: number
  turnId: number | null
}

type Candidate = [id: number, score: number, isTitle: number]

const COLUMNS: Column[] = ['prompt', 'answer', 'tool']
const HOLDER = 'opencode_id AS session, project_id AS projectId, title, directory, parent, deleted, updated'
/** Scoring costs the same for every match, so a word that is nearly everywhere is ranked among its newest ones. */
const MOST_SCORED = 1000

/** The best hits first. A turn that several sessions hold is one hit. */
export function search(memory: Sqlite, options: SearchOptions): Found[] {
  const { query, anyWord, limit, offset = 0, excerptLength = PREVIEW_LENGTH } = options
  const terms = anyWord ? anyWords(query) : allWords(query)
  if (!terms.length) return []
  const expression = expressionOf(terms, anyWord ? 'OR' : 'AND')

  const hits = memory.snapshot(() => {
    const wanted = offset + limit
    let held: ReturnType<typeof hold> = []
    // Hidden sessions can use up the candidates, so ask for more until there are enough or no more.
    for (let most = wanted; held.length < wanted; most *= 8) {
      const candidates = [
        ...rankTitles(memory, expression, options, most),
        ...rankTurns(memory, expression, options, most),
      ]
      candidates.sort((one, other) => one[1] - other[1])
      held = hold(memory, candidates.slice(0, most), options)
      if (candidates.length < most) break
    }
    return held.slice(offset, wanted).map(({ holder, turnId }) => describe(memory, holder, turnId, options))
  })
  const texts = hits.map(({ text }) => text)
  const excerpts = excerptsOf(texts, terms, excerptLength)
  return hits.map(({ text: _text, ...hit }, at) => ({ ...hit, ...excerpts[at]! }))
}

function rankTitles(memory: Sqlite, expression: string, options: SearchOptions, most: number): Candidate[] {
  if (options.fields?.includes('title') === false) return []
  const { where, values } = sessionCondition(options)
  return memory.tuples<Candidate>(
    `SELECT session.id, 2 * bm25(title_search) AS score, 1
     FROM title_search CROSS JOIN session ON session.id = title_search.rowid
     WHERE title_search MATCH :expression AND ${where} ORDER BY score, updated DESC LIMIT :most`,
    { ...values, expression, most },
  )
}

function rankTurns(memory: Sqlite, words: string, options: SearchOptions, most: number): Candidate[] {
  const { since, before, projectIds, fields } = options
  const columns = COLUMNS.filter((column) => fields?.includes(column) ?? true)
  if (!columns.length) return []
  const expression = columns.length < COLUMNS.length ? `{${columns.join(' ')}}: (${words})` : words

  // What rules out only a few sessions is left to `hold`, as listing the turns of all the others would cost more.
  const { session, directories, sources, archived, subagent } = options
  const { where, values } = sessionCondition({
    session,
    directories,
    sources,
    archived: archived || undefined,
    subagent: subagent || undefined,
  })
  const conditions = [
    since !== undefined && 'created >= :since',
    before !== undefined && 'created < :before',
    projectIds && 'project_id IN (SELECT value FROM json_each(:projects))',
    where !== 'true' &&
      `id IN (SELECT turn_id FROM session JOIN session_turn ON session_id = session.id WHERE ${where})`,
  ].filter(Boolean)
  if (since !== undefined) values.since = since
  if (before !== undefined) values.before = before
  if (projectIds) values.projects = JSON.stringify(projectIds)

  const rank = (newest?: number) => {
    const scope = `SELECT id FROM turn ${newest ? 'INDEXED BY turn_by_time' : ''}
      WHERE ${conditions.join(' AND ') || 'true'} ${newest ? 'ORDER BY created DESC LIMIT :newest' : ''}`
    // The plus keeps SQLite from running the match again for each turn in scope.
    return memory.tuples<Candidate>(
      `SELECT rowid, bm25(turn_search, 2, 1, 0.5) AS score, 0 FROM turn_search
       WHERE turn_search MATCH :expression ${conditions.length || newest ? `AND +rowid IN (${scope})` : ''}
       ORDER BY score, rowid DESC LIMIT :most`,
      { ...values, expression, most, ...(newest && { newest }) },
    )
  }
  if (options.anyWord || most > MOST_SCORED) return rank()
  const matching = memory.value<number>('SELECT count(*) FROM turn_search WHERE turn_search MATCH ?', expression)!
  if (matching <= MOST_SCORED) return matching ? rank() : []
  const turns = memory.value<number>('SELECT max(id) FROM turn')!
  const recent = rank(Math.ceil((turns * MOST_SCORED) / matching))
  return recent.length < most ? rank() : recent
}

function hold(memory: Sqlite, candidates: Candidate[], options: SearchOptions) {
  const { where, values } = sessionCondition({ ...options, since: undefined, before: undefined })
  return candidates.flatMap(([id, , isTitle]) => {
    const holders = isTitle
      ? memory.all<Holder>(`SELECT ${HOLDER} FROM session WHERE id = ?`, id)
      : memory.all<Holder>(
          `SELECT ${HOLDER} FROM session_turn CROSS JOIN session ON session.id = session_id
           WHERE turn_id = :id AND ${where} ORDER BY deleted, created, session.id`,
          { ...values, id },
        )
    const holder = holders.find((session) => options.visible?.(session) ?? true)
    return holder ? [{ holder, turnId: isTitle ? null : id }] : []
  })
}

function describe(memory: Sqlite, holder: Holder, turnId: number | null, { fields }: SearchOptions) {
  const { session, title, directory, projectId } = holder
  const hit = { session, title, directory, projectId, turnId }
  if (turnId === null) return { ...hit, turn: null, time: holder.updated, text: title }
  const { key, created, steps } = memory.get<{ key: string; created: number; steps: string }>(
    'SELECT key, created, steps FROM turn WHERE id = ?',
    turnId,
  )!
  const searched = (JSON.parse(steps) as Step[]).filter((step) => fields?.includes(columnOf(step)) ?? true)
  return { ...hit, turn: key, time: created, text: searched.map(textOf).join('\n') }
}
