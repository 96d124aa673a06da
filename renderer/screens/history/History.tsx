import './history.css'
import { MessagesSquare } from 'lucide-react'
import { useRef } from 'react'
import { Empty } from '../../components/feedback.tsx'
import { SearchInput } from '../../components/inputs.tsx'
import { Page } from '../../components/layout.tsx'
import { replaceRoute, useParams } from '../../lib/route.ts'
import { useStore } from '../../lib/store.ts'
import { ProjectSelect } from '../../status/pickers.tsx'
import { SessionList, typedQuery } from './SessionList.tsx'
import { Transcript } from './Transcript.tsx'

export function History() {
  const params = useParams('history')
  const { project, session, turn } = params
  const list = useRef<HTMLDivElement>(null)
  return (
    <Page
      title="History"
      fill
      tools={
        <>
          <SearchField onDone={() => list.current?.querySelector<HTMLElement>('[role=listbox]')?.focus()} />
          <ProjectSelect
            value={project ?? ''}
            onChange={(chosen) => replaceRoute('history', { ...params, project: chosen })}
          />
        </>
      }
    >
      <div className="history-list" ref={list}>
        <SessionList key={project} project={project} session={session} turn={turn} />
      </div>
      <Transcript session={session} turn={turn}>
        <Empty icon={MessagesSquare} title="Choose a session to read it">
          Search finds titles, prompts, answers, commands and file paths.
        </Empty>
      </Transcript>
    </Page>
  )
}

function SearchField({ onDone }: { onDone: () => void }) {
  return (
    <SearchInput
      label="Search all sessions"
      value={useStore(typedQuery)}
      onChange={typedQuery.set}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing || (event.key !== 'ArrowDown' && event.key !== 'Enter')) return
        event.preventDefault()
        onDone()
      }}
    />
  )
}
