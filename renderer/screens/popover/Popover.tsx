import { Power, Settings } from 'lucide-react'
import { call } from '../../api/client.ts'
import { Button } from '../../components/Button.tsx'
import { Card } from '../../components/layout.tsx'
import { isBlocked, isConnected, useStatus } from '../../status/context.ts'
import { Problems } from '../../status/Problems.tsx'
import { ProjectRow } from '../../status/ProjectRow.tsx'
import { Recent } from '../../status/Recent.tsx'
import { Summary } from '../../status/Summary.tsx'

const open = (route: string) => call('openWindow', { route })

export function Popover() {
  const status = useStatus()
  const connected = status.projects.filter(isConnected)
  return (
    <main className="popover">
      <h1 className="unseen">OpenCode Memory</h1>
      <Summary />
      <div className="popover-body stack">
        <Problems open={open} />
        <div className="stack" hidden={isBlocked(status)}>
          <Card
            title="Connected directories"
            tools={
              connected.length ? (
                <Button look="quiet" label="Backfill…" onPress={() => open('overview?backfill')} />
              ) : (
                <Button label="Connect one…" onPress={() => open('overview')} />
              )
            }
          >
            <ul className="rows">
              {connected.map((project) => (
                <ProjectRow key={project.directory} project={project} />
              ))}
            </ul>
          </Card>
          <Recent open={open} />
        </div>
      </div>
      <div className="popover-buttons row">
        <Button label="Open OpenCode Memory" look="quiet" onPress={() => open('overview')} />
        <span className="grow" />
        <Button label="Settings" look="icon" icon={Settings} onPress={() => open('settings')} />
        <Button label="Quit" look="icon" icon={Power} onPress={() => call('quit', {})} />
      </div>
    </main>
  )
}
