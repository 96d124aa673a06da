import { Copy } from 'lucide-react'
import { memo, type ReactNode, useState } from 'react'
import type { Transcript as TranscriptData } from '../../../shared/api/history.ts'
import { count } from '../../../shared/format.ts'
import { useQuery } from '../../api/use-query.ts'
import { Button } from '../../components/Button.tsx'
import { Dialog, openDialog } from '../../components/Dialog.tsx'
import { Badge, Loaded, Notice } from '../../components/feedback.tsx'
import { Path } from '../../components/layout.tsx'
import { Menu } from '../../components/Menu.tsx'
import { toast } from '../../components/Toast.tsx'
import { Preview } from '../../dialogs/Preview.tsx'
import { Forget, Reingest } from '../../dialogs/TakeBack.tsx'
import { titleOf } from '../../lib/format.ts'
import { href, navigate, replaceRoute } from '../../lib/route.ts'
import { Turn } from './Turn.tsx'

/** Markdown is slow to lay out, so a long session is drawn this many turns at a time. */
const TURNS_AT_ONCE = 12

/** `children` is shown while no session is chosen. */
export function Transcript({ session, turn, children }: { session?: string; turn?: string; children: ReactNode }) {
  const transcript = useQuery('transcript', session ? { session } : null)
  if (!session) return children
  return (
    <section className="transcript" aria-label="Transcript">
      <Loaded query={transcript}>
        {(data) => (
          <>
            <Header transcript={data} />
            <Turns key={`${data.session.id} ${turn}`} turns={data.turns} target={turn} />
          </>
        )}
      </Loaded>
    </section>
  )
}

function Header({ transcript: { session, resumeCommand } }: { transcript: TranscriptData }) {
  const title = titleOf(session)
  const what = { session: session.id }
  async function copy() {
    await navigator.clipboard.writeText(resumeCommand)
    toast(`Copied: ${resumeCommand}`)
  }
  const preview = (
    <Dialog title="What is sent">
      <Preview {...what} />
    </Dialog>
  )
  const forget = <Forget what={what} name={title} onForgotten={() => replaceRoute('history')} />
  return (
    <header className="row">
      <div className="grow">
        <h2 className="clip" title={title}>
          {title}
        </h2>
        <small className="row">
          {session.deleted && <Badge>deleted in OpenCode</Badge>}
          {session.archived && <Badge>archived</Badge>}
          {session.parent && <a href={href('history', { session: session.parent })}>Parent session</a>}
          <Path>{session.directory}</Path>
        </small>
      </div>
      <Button look="icon" icon={Copy} label="Copy resume command" disabled={session.deleted} onPress={copy} />
      <Menu
        label="More for this session"
        items={[
          { label: 'Preview what is sent', run: () => openDialog(preview) },
          { label: 'Show log', run: () => navigate(href('log', { text: session.id })) },
          { label: 'Reingest…', run: () => openDialog(<Reingest {...what} title={title} />) },
          { label: 'Forget…', danger: true, run: () => openDialog(forget) },
        ]}
      />
    </header>
  )
}

const Turns = memo(function Turns({ turns, target }: { turns: TranscriptData['turns']; target?: string }) {
  const found = turns.findIndex(({ key }) => key === target)
  const [start, setStart] = useState(Math.max(0, found - 1))
  const [end, setEnd] = useState(start + TURNS_AT_ONCE)
  /* oxlint-disable jsx-a11y/no-noninteractive-tabindex -- so that the keyboard can scroll it */
  return (
    <div
      className="turns"
      tabIndex={0}
      onScroll={({ currentTarget: box }) => {
        if (end < turns.length && box.scrollHeight - box.scrollTop < 3 * box.clientHeight) setEnd(end + TURNS_AT_ONCE)
      }}
    >
      {!turns.length && <Notice>This session has no finished turn yet.</Notice>}
      {start > 0 && (
        <Button label={`Show earlier turns (${start})`} onPress={() => setStart(Math.max(0, start - TURNS_AT_ONCE))} />
      )}
      {turns.slice(start, end).map((turn) => (
        <Turn key={turn.key} turn={turn} targeted={turn.key === target} />
      ))}
      {end < turns.length && (
        <Button
          label={`Skip to the end (${count(turns.length - end, 'more turn')})`}
          onPress={() => {
            setStart(Math.max(start, turns.length - TURNS_AT_ONCE))
            setEnd(turns.length)
          }}
        />
      )}
    </div>
  )
})
