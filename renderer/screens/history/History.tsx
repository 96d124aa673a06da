import './history.css'
import { MessagesSquare } from 'lucide-react'
import { useRef, useState } from 'react'
import { Empty } from '../../components/feedback.tsx'
import { SearchInput } from '../../components/inputs.tsx'
import { Page } from '../../components/layout.tsx'
import { replaceRoute, useParams } from '../../lib/route.ts'
import { ProjectSelect } from '../../status/pickers.tsx'
import { SessionList } from './SessionList.tsx'
import { Transcript } from './Transcript.tsx'

export function History() {
  const params = useParams('history')
  const { project, session, turn } = params
  const [query, setQuery] = useState('')
  const list = useRef<HTMLDivElement>(null)
  return (
    <Page
      title="History"
      fill
      tools={
        <>
          <SearchInput
            label="Search all sessions"
            value={query}
            onChange={setQuery}
            onKeyDown={({ key }) => {
              if (key === 'ArrowDown' || key === 'Enter')
                list.current?.querySelector<HTMLElement>('[role=listbox]')?.focus()
            }}
          />
          <ProjectSelect
            value={project ?? ''}
            onChange={(chosen) => replaceRoute('history', { ...params, project: chosen })}
          />
        </>
      }
    >
      <div className="history-list" ref={list}>
        <SessionList key={project} query={query} project={project} session={session} turn={turn} />
      </div>
      <Transcript session={session} turn={turn}>
        <Empty icon={MessagesSquare} title="Choose a session to read it">
          Search finds titles, prompts, answers, commands and file paths.
        </Empty>
      </Transcript>
    </Page>
  )
}
