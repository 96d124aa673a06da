import { ChartColumn, Gauge, type LucideIcon, MessagesSquare, ScrollText, Settings, Waypoints } from 'lucide-react'
import { Activity, type ComponentType, useEffect } from 'react'
import type { SCREENS } from '../../shared/api/desktop.ts'
import { lazily } from '../components/lazily.tsx'
import { route } from '../lib/route.ts'
import { useStore } from '../lib/store.ts'
import { Overview } from '../screens/overview/Overview.tsx'
import { useStatus } from '../status/context.ts'
import { STATES } from '../status/Summary.tsx'
import { FolderDrop } from './FolderDrop.tsx'

const screens = Object.entries({
  overview: ['Overview', Gauge, Overview],
  log: ['Log', ScrollText, lazily(async () => (await import('../screens/log/Log.tsx')).Log)],
  history: ['History', MessagesSquare, lazily(async () => (await import('../screens/history/History.tsx')).History)],
  memory: ['Memory', Waypoints, lazily(async () => (await import('../screens/memory/Memory.tsx')).Memory)],
  usage: ['Usage', ChartColumn, lazily(async () => (await import('../screens/usage/Usage.tsx')).Usage)],
  settings: ['Settings', Settings, lazily(async () => (await import('../screens/settings/Settings.tsx')).Settings)],
} satisfies Record<(typeof SCREENS)[number], [string, LucideIcon, ComponentType]>)

function linkTo(name: string): string {
  const query = route.get().queries[name]
  return query ? `#${name}?${query}` : `#${name}`
}

/** Ctrl or Cmd with 1 to 6 goes to a screen, and with F to its search field. The focus tells a screen reader where. */
function onShortcut(event: KeyboardEvent) {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector('[role=dialog]')) return
  const link = document.querySelectorAll<HTMLElement>('nav a:not(.nav-state)')[Number(event.key) - 1]
  const search = [...document.querySelectorAll<HTMLInputElement>('[type=search]')].find((input) => input.offsetParent)
  if (link) {
    link.focus()
    link.click()
  } else if (event.key === 'f' && search) search.select()
  else return
  event.preventDefault()
}

export function Window() {
  const { screen } = useStore(route)
  const current = screens.some(([name]) => name === screen) ? screen : 'overview'
  const { state, sentence } = useStatus()
  const { icon: StateIcon, tone, label: stateLabel } = STATES[state]
  useEffect(() => {
    addEventListener('keydown', onShortcut)
    return () => removeEventListener('keydown', onShortcut)
  }, [])
  return (
    <div className="window">
      <nav aria-label="Screens">
        <div className="brand">
          <span className="app-icon" />
          <span>OpenCode Memory</span>
        </div>
        {screens.map(([name, [label, Icon]]) => (
          <a key={name} href={linkTo(name)} aria-current={name === current ? 'page' : undefined} draggable={false}>
            <Icon />
            {label}
          </a>
        ))}
        <a href="#overview" className="nav-state" data-tone={tone} title={sentence} draggable={false}>
          <StateIcon />
          {stateLabel}
        </a>
      </nav>
      <main>
        {/* A hidden screen keeps what was typed and loaded, and asks for nothing. */}
        {screens.map(([name, [, , Screen]]) => (
          <Activity key={name} mode={name === current ? 'visible' : 'hidden'}>
            <Screen />
          </Activity>
        ))}
      </main>
      <FolderDrop />
    </div>
  )
}
