import { useState } from 'react'
import type { ProjectStatus } from '../../shared/api/overview.ts'
import { count } from '../../shared/format.ts'
import { call } from '../api/client.ts'
import { closeDialog, Dialog, openDialog } from '../components/Dialog.tsx'
import { toast } from '../components/Toast.tsx'
import { ProjectChecklist } from '../status/pickers.tsx'
import { Backfill } from './Backfill.tsx'

/** Connects folders, then asks the next question: which projects beneath a parent folder, or whether to backfill. */
export async function connectFolders(directories: string[]): Promise<void> {
  const connected: ProjectStatus[] = []
  const choices: ProjectStatus[] = []
  for (const directory of directories) {
    const added = await call('add', { directory })
    if (added.result === 'choose') choices.push(...added.choices)
    else if (added.result === 'connected') connected.push(added.project)
    else toast(`${added.project.name} is already connected.`)
  }
  if (choices.length) {
    return openDialog(<ChooseProjects projects={choices} reason="That folder only holds other projects." />)
  }
  closeDialog()
  if (!connected.length) return
  const only = connected.length === 1 ? connected[0] : undefined
  const news = `${only ? `${only.name} is` : `${count(connected.length, 'project')} are`} connected from now on.`
  if (connected.some(({ turns }) => turns > 0)) openDialog(<Backfill directory={only?.directory} reason={news} />)
  else toast(news)
}

export function ChooseProjects({ projects, reason }: { projects: ProjectStatus[]; reason?: string }) {
  const [chosen, setChosen] = useState<string[]>([])
  const label = chosen.length ? `Connect ${count(chosen.length, 'project')}` : 'Connect'
  return (
    <Dialog
      title="Choose projects to connect"
      submit={{ label, run: () => connectFolders(chosen), disabled: !chosen.length }}
    >
      <p className="muted">{reason} New turns of the projects that you choose go to Graphiti.</p>
      <ProjectChecklist projects={projects} chosen={chosen} onChange={setChosen} />
    </Dialog>
  )
}
