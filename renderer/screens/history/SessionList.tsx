import { Inbox, SearchX } from 'lucide-react'
import { memo, type ReactNode, useState } from 'react'
import type { Hit, SessionSummary } from '../../../shared/api/history.ts'
import { count } from '../../../shared/format.ts'
import { useQuery } from '../../api/use-query.ts'
import { Empty, Loaded } from '../../components/feedback.tsx'
import { Ago } from '../../components/layout.tsx'
import { type Row, VirtualList } from '../../components/VirtualList.tsx'
import { folderName, titleOf } from '../../lib/format.ts'
import { replaceRoute } from '../../lib/route.ts'
import { createStore, useStore } from '../../lib/store.ts'

interface Place {
  project?: string
  session?: string
  turn?: string
}

const PAGE = 100
const HITS_PAGE = 24

/** Outside React, so that a keystroke draws the search field and not the whole screen before its search begins. */
export const typedQuery = createStore('')

/** Every session, or the hits of a search. The sessions stay until the first hits have come. */
export function SessionList(place: Place) {
  const query = useStore(typedQuery)
  const [more, setMore] = useState({ query, limit: HITS_PAGE })
  const limit = more.query === query ? more.limit : HITS_PAGE
  const search = useQuery('search', query.trim() ? { query, project: place.project, limit } : null)
  const { answered } = search
  if (!answered) return <Sessions {...place} />
  return (
    <Loaded query={search}>{(hits) => <Hits {...place} hits={hits} query={answered.query} onMore={setMore} />}</Loaded>
  )
}

interface HitsProps extends Place {
  hits: Hit[]
  query: string
  onMore: (more: { query: string; limit: number }) => void
}

const Hits = memo(function Hits({ hits, query, onMore, ...place }: HitsProps) {
  return (
    <>
      <output className="unseen">{count(hits.length, 'result')}</output>
      {hits.length ? (
        <VirtualList
          key={query}
          label="Search results"
          count={hits.length}
          rowHeight={88}
          rowAt={(index) => hits[index] && hitRow(hits[index], place)}
          onScroll={(first) => first > hits.length - HITS_PAGE && onMore({ query, limit: hits.length + 2 * HITS_PAGE })}
        />
      ) : (
        <Empty icon={SearchX} title="Nothing found">
          Try fewer words{place.project && ', or all projects'}.
        </Empty>
      )}
    </>
  )
})

function Sessions(place: Place) {
  const { project } = place
  const [offset, setOffset] = useState(0)
  const total = useQuery('countSessions', { project })
  const page = useQuery('sessions', { project, offset, limit: 3 * PAGE })
  return (
    <Loaded query={page}>
      {(sessions) => {
        const loadedFrom = page.answered?.offset ?? 0
        const length = total.data ?? loadedFrom + sessions.length
        if (!length) {
          return (
            <Empty icon={Inbox} title="No sessions yet">
              They appear here as you work in OpenCode.
            </Empty>
          )
        }
        return (
          <VirtualList
            label="Sessions"
            count={length}
            rowHeight={52}
            rowAt={(index) => {
              const session = sessions[index - loadedFrom]
              return session && sessionRow(session, place)
            }}
            onScroll={(first) => setOffset(Math.max(0, Math.floor(first / PAGE) - 1) * PAGE)}
          />
        )
      }}
    </Loaded>
  )
}

function sessionRow(session: SessionSummary, place: Place): Row {
  return {
    selected: session.id === place.session,
    select: () => replaceRoute('history', { project: place.project, session: session.id }),
    content: (
      <Heading
        title={titleOf(session)}
        detail={`${session.project} · ${count(session.turns, 'turn')}`}
        time={session.updated}
      />
    ),
  }
}

function hitRow(hit: Hit, place: Place): Row {
  const { preview, highlights } = hit
  // Little of it fits, so an excerpt starts shortly before its first match.
  const from = Math.max(0, preview.lastIndexOf(' ', (highlights[0]?.[0] ?? 0) - 16))
  const excerpt = [
    from > 0 && '…',
    ...highlights.flatMap(([start, end], index) => [
      preview.slice(highlights[index - 1]?.[1] ?? from, start),
      <mark key={start}>{preview.slice(start, end)}</mark>,
    ]),
    preview.slice(highlights.at(-1)?.[1] ?? from),
  ]
  return {
    selected: hit.session === place.session && (hit.turn ?? undefined) === place.turn,
    select: () => replaceRoute('history', { project: place.project, session: hit.session, turn: hit.turn }),
    content: (
      <>
        <Heading title={hit.turn ? titleOf(hit) : excerpt} detail={folderName(hit.directory)} time={hit.time} />
        <small className="excerpt">{hit.turn ? excerpt : 'The title matches.'}</small>
      </>
    ),
  }
}

function Heading({ title, detail, time }: { title: ReactNode; detail: string; time: number }) {
  return (
    <>
      <span className="clip">{title}</span>
      <small className="row">
        <span className="grow clip">{detail}</span>
        <Ago time={time} />
      </small>
    </>
  )
}
