import { useState } from 'react'
import type { ProjectStatus } from '../../shared/api/overview.ts'
import { count } from '../../shared/format.ts'
import { Button } from '../components/Button.tsx'
import { SearchInput, Select } from '../components/inputs.tsx'
import { Ago, Path } from '../components/layout.tsx'
import { useStatus } from './context.ts'

interface SelectProps {
  /** A project's directory, or empty for all. */
  value: string
  onChange: (directory: string) => void
  /** The label of the option for all; null leaves it out. */
  all?: string | null
  among?: ProjectStatus[]
}

export function ProjectSelect({ all = 'All projects', among, ...control }: SelectProps) {
  const known = useStatus().projects
  const projects = among ?? known.filter(({ connection }) => connection !== 'excluded')
  const namesakes = (name: string) => projects.filter((project) => project.name === name).length > 1
  const options = projects
    .map(({ name, directory }) => [directory, namesakes(name) ? `${name} (${directory})` : name] as const)
    .sort((a, b) => a[1].localeCompare(b[1]))
  return <Select label="Project" options={all ? [['', all], ...options] : options} {...control} />
}

interface ChecklistProps {
  projects: ProjectStatus[]
  /** Directories. */
  chosen: string[]
  onChange: (chosen: string[]) => void
}

/**
 * Rows keep their order, or one could move under the pointer and the wrong project be ticked. An order taken while
 * history was being read is wrong, so that one is replaced afterwards, when the pointer is elsewhere.
 */
function useSteadyOrder(projects: ProjectStatus[], pointing: boolean) {
  const complete = !useStatus().indexing
  const present = {
    complete,
    order: projects.flatMap(({ directory, sessions }) => (sessions ? directory : [])).reverse(),
  }
  const [kept, keep] = useState(present)
  if (complete && !kept.complete && !pointing) keep(present)
  const steady = projects.toSorted((a, b) => kept.order.indexOf(b.directory) - kept.order.indexOf(a.directory))
  return { steady, final: kept.complete }
}

export function ProjectChecklist({ projects, chosen, onChange }: ChecklistProps) {
  const [filter, setFilter] = useState('')
  const [pointing, setPointing] = useState(false)
  const { steady, final } = useSteadyOrder(projects, pointing)
  const shown = steady.filter(({ name, directory }) =>
    `${name} ${directory}`.toLowerCase().includes(filter.trim().toLowerCase()),
  )
  const toggle = (directory: string) =>
    onChange(chosen.includes(directory) ? chosen.filter((other) => other !== directory) : [...chosen, directory])
  return (
    <>
      {projects.length > 5 && (
        <div className="row">
          <SearchInput label="Filter projects" value={filter} onChange={setFilter} />
          <Button
            label={chosen.length ? 'Select none' : 'Select all'}
            onPress={() => onChange(chosen.length ? [] : shown.map(({ directory }) => directory))}
          />
        </div>
      )}
      {!final && <small>This list is completed and sorted again once your history has been read.</small>}
      <ul className="rows" onPointerEnter={() => setPointing(true)} onPointerLeave={() => setPointing(false)}>
        {shown.map(({ name, directory, sessions, lastActive }) => (
          <li key={directory}>
            <label className="row grow row-button">
              <input type="checkbox" checked={chosen.includes(directory)} onChange={() => toggle(directory)} />
              <span className="grow">
                <strong className="clip">{name}</strong>
                <Path>{directory}</Path>
              </span>
              <small className="end">
                <span className="clip">{count(sessions, 'session')}</span>
                {lastActive !== null && <Ago time={lastActive} />}
              </small>
            </label>
          </li>
        ))}
      </ul>
    </>
  )
}
