import { FolderOpen, History } from 'lucide-react'
import { useState } from 'react'
import { count } from '../../../shared/format.ts'
import { bridge, call } from '../../api/client.ts'
import { useAction } from '../../api/use-action.ts'
import { Button } from '../../components/Button.tsx'
import { openDialog } from '../../components/Dialog.tsx'
import { Notice } from '../../components/feedback.tsx'
import { submitting } from '../../components/Form.tsx'
import { Input } from '../../components/inputs.tsx'
import { Card, Path } from '../../components/layout.tsx'
import { Backfill } from '../../dialogs/Backfill.tsx'
import { ChooseProjects, connectFolders } from '../../dialogs/connect-projects.tsx'
import { isConnected, useStatus } from '../../status/context.ts'
import { ProjectRow } from '../../status/ProjectRow.tsx'
import { ProjectMenu } from './ProjectMenu.tsx'

export function Directories() {
  const { projects } = useStatus()
  const connected = projects.filter(isConnected)
  const others = projects.filter((project) => !isConnected(project))
  const found = others.filter(({ connection }) => connection === 'unconnected')
  const choose = <Button label="Choose projects…" onPress={() => openDialog(<ChooseProjects projects={found} />)} />
  return (
    <Card
      title="Connected directories"
      tools={
        connected.length > 0 && <Button label="Backfill…" icon={History} onPress={() => openDialog(<Backfill />)} />
      }
    >
      {!connected.length && (
        <p className="muted">
          Nothing leaves this computer until you connect a project.
          {bridge && ' You can also drop its folder on this window.'}
        </p>
      )}
      <ul className="rows">
        {connected.map((project) => (
          <ProjectRow
            key={project.directory}
            project={project}
            details={
              <>
                {' '}
                · group <code>{project.group}</code>
              </>
            }
            menu={<ProjectMenu project={project} />}
          />
        ))}
      </ul>
      <AddFolder />
      {found.length > 0 && !connected.length && (
        <Notice action={choose}>OpenCode knows {count(found.length, 'project')}.</Notice>
      )}
      {others.length > 0 && (
        <details>
          <summary>{count(others.length, 'project')} not connected</summary>
          {found.length > 0 && connected.length > 0 && choose}
          <ul className="rows">
            {others.map((project) => (
              <li key={project.directory} className="row">
                <strong className="clip project-name">{project.name}</strong>
                <Path>{project.directory}</Path>
                <small className="grow end">{project.connection === 'excluded' && 'Excluded'}</small>
                <ProjectMenu project={project} />
              </li>
            ))}
          </ul>
        </details>
      )}
    </Card>
  )
}

function AddFolder() {
  const [typed, setTyped] = useState('')
  const [error, setError] = useState('')
  const action = useAction(setError)
  async function add(directory: string | null) {
    setError('')
    if (!directory) return
    await connectFolders([directory])
    setTyped('')
  }
  return (
    <>
      <form className="row" onChange={() => setError('')} onSubmit={submitting(() => action.run(() => add(typed)))}>
        <Input
          className="grow"
          label="Folder to connect"
          placeholder="~/code/my-project"
          value={typed}
          onChange={setTyped}
        />
        <Button label="Add" submit disabled={!typed.trim()} pending={action.pending} />
        {bridge && <Button label="Browse…" icon={FolderOpen} onPress={async () => add(await call('pickFolder', {}))} />}
      </form>
      {error && <Notice tone="danger">{error}</Notice>}
    </>
  )
}
