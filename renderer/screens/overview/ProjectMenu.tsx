import { useState } from 'react'
import type { ProjectStatus } from '../../../shared/api/overview.ts'
import { call } from '../../api/client.ts'
import { closeDialog, Dialog, openDialog } from '../../components/Dialog.tsx'
import { Field } from '../../components/inputs.tsx'
import { Menu } from '../../components/Menu.tsx'
import { toast } from '../../components/Toast.tsx'
import { Backfill } from '../../dialogs/Backfill.tsx'
import { connectFolders } from '../../dialogs/connect-projects.tsx'
import { Forget } from '../../dialogs/TakeBack.tsx'
import { href, navigate } from '../../lib/route.ts'

export function ProjectMenu({ project }: { project: ProjectStatus }) {
  const { name, directory } = project
  const connect = { label: 'Connect', run: () => connectFolders([directory]) }
  const remove = async () => {
    await call('remove', { directory })
    toast(`Removed ${name}. Its history stays searchable.`)
  }
  const history = { label: 'Show history', run: () => navigate(href('history', { project: directory })) }
  const delivery = [
    { label: 'Backfill…', run: () => openDialog(<Backfill directory={directory} />) },
    { label: 'Change group…', run: () => openDialog(<ChangeGroup project={project} />) },
    history,
    { label: 'Show log', run: () => navigate(href('log', { project: directory })) },
  ]
  const purge = [
    { label: 'Exclude…', danger: true, run: () => openDialog(<Exclude project={project} />) },
    { label: 'Forget history…', danger: true, run: () => openDialog(<Forget what={{ directory }} name={name} />) },
  ]
  const items = {
    connected: [...delivery, { label: 'Remove', run: remove }, ...purge],
    run: [{ ...connect, label: 'Connect for good' }, ...delivery, ...purge],
    unconnected: [connect, history, ...purge],
    excluded: [connect, { label: 'Stop excluding', run: () => call('remove', { directory }) }],
  }
  return <Menu label={`More for ${name}`} items={items[project.connection]} />
}

const selectText = (input: HTMLInputElement | null) => input?.select()

function ChangeGroup({ project }: { project: ProjectStatus }) {
  const [group, setGroup] = useState(project.group)
  const { directory } = project
  async function run() {
    await call('setGroup', { directory, group })
    openDialog(project.turns ? <Backfill directory={directory} reason="New turns now go to the new group." /> : null)
  }
  return (
    <Dialog
      title={`Group of ${project.name}`}
      submit={{ label: 'Save', run, disabled: group.trim() === project.group }}
    >
      <Field
        ref={selectText}
        label="Group"
        hint="Graphiti’s group_id. Machines that use the same one share a memory. What was sent stays in the old group."
        value={group}
        onChange={setGroup}
      />
    </Dialog>
  )
}

function Exclude({ project: { name, directory } }: { project: ProjectStatus }) {
  const run = () => call('exclude', { directory }).then(closeDialog)
  return (
    <Dialog title={`Exclude ${name}?`} submit={{ label: 'Exclude', look: 'danger', run }}>
      <p>
        Its sessions are no longer read, and leave search, usage, recall and the queue. What Graphiti already has stays
        there.
      </p>
      <p className="muted">OpenCode keeps its own copy, so you can lift this later.</p>
    </Dialog>
  )
}
