import { Download, ListFilter, ScrollText } from 'lucide-react'
import { memo, useState } from 'react'
import { LOG_STATUSES, type LogEntry } from '../../../shared/api/overview.ts'
import { call } from '../../api/client.ts'
import { useQuery } from '../../api/use-query.ts'
import { Button } from '../../components/Button.tsx'
import { Badge, Empty, Loaded } from '../../components/feedback.tsx'
import { SearchInput, Select } from '../../components/inputs.tsx'
import { Page } from '../../components/layout.tsx'
import { Menu } from '../../components/Menu.tsx'
import { dayAndSecond, folderName } from '../../lib/format.ts'
import { href, replaceRoute, useParams } from '../../lib/route.ts'
import { ProjectSelect } from '../../status/pickers.tsx'

const PAGE = 100
const STATUSES = [['', 'Any status'] as const, ...LOG_STATUSES.map((status) => [status, status] as const)]

export function Log() {
  const params = useParams('log')
  const [limit, setLimit] = useState(PAGE)
  const status = LOG_STATUSES.find((known) => known === params.status)
  const filter = { directory: params.project, status, text: params.text?.trim() || undefined }
  const log = useQuery('log', { ...filter, limit })
  const control = (name: string) => ({
    value: params[name] ?? '',
    onChange(value: string) {
      setLimit(PAGE)
      replaceRoute('log', { ...params, [name]: value })
    },
  })
  const save = (format: 'csv' | 'json') => async () => {
    const { saveLog } = await import('./export.ts')
    saveLog(await call('log', { ...filter, limit: 1_000_000 }), format)
  }
  const filtered = Object.values(filter).some(Boolean)
  const formats = [
    { label: 'As CSV', run: save('csv') },
    { label: 'As JSON', run: save('json') },
  ]
  return (
    <Page
      title="Log"
      tools={
        <>
          <SearchInput label="Filter the log" {...control('text')} />
          <ProjectSelect {...control('project')} />
          <Select label="Status" options={STATUSES} {...control('status')} />
          <Menu label="Export" icon={Download} disabled={!log.data?.length} items={formats} />
        </>
      }
    >
      <Loaded query={log}>
        {(entries) =>
          entries.length ? (
            <>
              <Entries entries={entries} />
              {entries.length >= limit && <Button label="Show older entries" onPress={() => setLimit(limit * 2)} />}
            </>
          ) : (
            <Empty icon={ScrollText} title={filtered ? 'No entry matches' : 'Nothing has been sent yet'}>
              {filtered ? (
                <Button label="Clear filters" onPress={() => replaceRoute('log')} />
              ) : (
                'Each step of each delivery is recorded here, with its cause.'
              )}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  )
}

const Entries = memo(function Entries({ entries }: { entries: LogEntry[] }) {
  return (
    <table className="log" aria-label="Ingestion log">
      <thead>
        <tr>
          <th>Time</th>
          <th>Status</th>
          <th>Session and cause</th>
          <th>
            <span className="unseen">Attempts</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {entries.map(({ id, time, status, directory, session, title, episode, cause }) => (
          <tr key={id}>
            <td className="muted">{dayAndSecond(time)}</td>
            <td>
              <Badge>{status}</Badge>
            </td>
            <td className="wide">
              {session && (
                <div className="row">
                  <a className="clip" href={href('history', { session })}>
                    {title || session}
                  </a>
                  <small className="clip" title={session}>
                    {directory && `${folderName(directory)} · `}
                    {session}
                  </small>
                </div>
              )}
              {cause}
            </td>
            <td>
              {episode && (
                <a
                  className="button icon"
                  href={href('log', { text: episode })}
                  title="Show every attempt of this episode"
                >
                  <ListFilter />
                </a>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  )
})
