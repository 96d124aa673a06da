import type { Hit } from '../../shared/api/history.ts'
import type { Scope } from '../../shared/api/usage.ts'
import type { Context } from '../engine/context.ts'
import { excerptOf, PREVIEW_LENGTH } from '../memory/search-excerpt.ts'
import { findMatches, termsAmong } from '../memory/search-matches.ts'
import { allWords } from '../memory/search-query.ts'
import { stemsOf } from '../memory/search-stems.ts'
import { partsOf } from '../memory/search-text.ts'
import { type SessionFilter, sessionCondition } from '../memory/session-filter.ts'
import { cleanText } from '../opencode/steps.ts'
import { loadRedactor } from '../redact/index.ts'
import { withConversations } from './conversation.ts'
import type { Needles, StoredPart } from './stored-parts.ts'

export interface Scan extends Pick<Scope, 'db' | 'channel'> {
  query: string
  /** Of parts: `tool`, `reasoning`. */
  types: string[]
  filter: SessionFilter
  /** Keys of turns that are hits already. */
  found: (string | null)[]
  limit: number
}

interface Scanned {
  id: number
  opencodeId: string
  projectId: number
  title: string
  directory: string
  created: number
}

/** Searches what the index leaves out, in the stores. The newest sessions come first, and a turn is one hit. */
export async function scanStores(context: Context, scan: Scan): Promise<Hit[]> {
  const { memory } = context
  const terms = allWords(scan.query)
  if (!terms.length) return []
  const { since = 0, before = Infinity } = scan.filter
  const { where, values } = sessionCondition({ ...scan.filter, deleted: false })
  const sessions = memory.all<Scanned>(
    `SELECT id, opencode_id AS opencodeId, project_id AS projectId, title, directory, created
     FROM session WHERE ${where} ORDER BY updated DESC`,
    values,
  )
  const isCopy = ({ projectId, created }: Scanned, key: string) =>
    memory.value(
      `SELECT 1 FROM turn JOIN session_turn ON turn_id = turn.id JOIN session ON session.id = session_id
       WHERE turn.project_id = :project AND key = :key AND session.created < :created AND ${where}`,
      { ...values, project: projectId, key, created },
    )
  const redact = await loadRedactor()
  const needles = needlesOf(scan.query)
  const found = new Set(scan.found)

  return withConversations(context, scan, (read) => {
    const hits: Hit[] = []
    for (const session of sessions) {
      for (const { message, turn, parts } of read(session, needles).reverse()) {
        if (!turn || found.has(turn) || message.created < since || message.created >= before) continue
        if (isCopy(session, turn)) continue
        // Matched after redaction, so that a search cannot confirm a secret.
        const texts = parts().flatMap((part) =>
          scan.types.includes(part.type) ? [cleanText(textOf(part), redact)] : [],
        )
        const matches = findMatches(texts, terms)
        const at = matches.findIndex((some) => termsAmong(some) === terms.length)
        if (at < 0) continue
        found.add(turn)
        const { opencodeId, title, directory } = session
        const excerpt = excerptOf(texts[at]!, matches[at]!, PREVIEW_LENGTH)
        hits.push({
          session: opencodeId,
          title,
          directory,
          turn,
          time: message.created,
          ...excerpt,
          message: message.id,
        })
        if (hits.length === scan.limit) return hits
      }
    }
    return hits
  })
}

function textOf({ call, text }: StoredPart): string {
  return call ? `${linesOf(call.input, '').join('\n')}\n${text}` : text
}

/** Each value under its own key, unescaped, which is how redaction knows a secret. */
function linesOf(value: unknown, key: string): string[] {
  if (typeof value !== 'object' || !value) return [`${key}: ${String(value)}`]
  return Object.entries(value).flatMap(([name, inner]) => linesOf(inner, Array.isArray(value) ? key : name))
}

/** As much of each word as all its forms share. LIKE ignores case in ASCII only, so other scripts need spelling out. */
function needlesOf(query: string): Needles {
  const words = (query.match(/[\p{L}\p{N}\p{M}]+/gu) ?? []).flatMap(partsOf).slice(0, 12)
  const ascii = (word: string) => /^\w+$/.test(word)
  const stems = stemsOf(words.filter(ascii).map((word) => word.toLowerCase()))
  return words.map((word) => {
    const lower = word.toLowerCase()
    if (!ascii(word))
      return [...new Set([word, lower, word.toUpperCase(), lower.replace(/./u, (first) => first.toUpperCase())])]
    const stem = stems.get(lower)!
    return [stem === lower ? stem : stem.replace(/(?<=..)[ei]$/, '').replace(/bl$/, 'b')]
  })
}
