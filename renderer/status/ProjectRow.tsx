import { Pause, Play } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ProjectStatus } from '../../shared/api/overview.ts'
import { call } from '../api/client.ts'
import { Button } from '../components/Button.tsx'
import { Badge } from '../components/feedback.tsx'
import { Path } from '../components/layout.tsx'
import { whole } from '../lib/format.ts'

const STATES = ['confirmed', 'sent', 'queued', 'parked'] as const

export function ProjectRow({
  project,
  details,
  menu,
}: {
  project: ProjectStatus
  details?: ReactNode
  menu?: ReactNode
}) {
  const { name, directory, paused } = project
  const counts = STATES.filter((state) => project[state]).map((state) => `${whole(project[state])} ${state}`)
  return (
    <li className="row">
      <div className="grow">
        <div className="row">
          <strong className="clip project-name">{name}</strong>
          {paused && <Badge>paused</Badge>}
          {project.connection === 'run' && <Badge>this run only</Badge>}
          <Path>{directory}</Path>
        </div>
        <small className="clip">
          {counts.join(' · ') || 'Nothing sent yet'}
          {details}
        </small>
      </div>
      <Button
        look="icon"
        label={`${paused ? 'Resume' : 'Pause'} ${name}`}
        icon={paused ? Play : Pause}
        onPress={() => call(paused ? 'resume' : 'pause', { directory })}
      />
      {menu}
    </li>
  )
}
