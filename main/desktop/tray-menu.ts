import type { MenuItemConstructorOptions as Item } from 'electron'
import type { Call } from '../../shared/api/index.ts'
import type { ProjectStatus, Status } from '../../shared/api/overview.ts'
import { count } from '../../shared/format.ts'
import { PAUSES } from '../../shared/pauses.ts'

const LONGEST_LABEL = 70
const SEPARATOR: Item = { type: 'separator' }

/** A menu would take `&` for a shortcut mark, and grow as wide as its longest label. */
function label(text: string): string {
  const characters = Array.from(text.replace(/\s+/g, ' '))
  const cut =
    characters.length > LONGEST_LABEL ? `${characters.slice(0, LONGEST_LABEL - 1).join('')}…` : characters.join('')
  return cut.replaceAll('&', '&&')
}

export function trayMenu(status: Status, startsAtLogin: boolean, call: Call): Item[] {
  const open = (route: string) => () => void call('openWindow', { route })
  // The window shows why something that the menu tried has failed.
  const attempt = (action: () => Promise<unknown>) => () => void action().catch(open('overview'))

  function projectItem({ name, directory, paused, queued, confirmed }: ProjectStatus): Item {
    const state = paused ? 'paused' : queued ? `${queued} waiting` : `${count(confirmed, 'turn')} confirmed`
    return {
      label: label(`${name} (${state})`),
      submenu: [
        { label: label(directory), enabled: false },
        { label: paused ? 'Resume' : 'Pause', click: attempt(() => call(paused ? 'resume' : 'pause', { directory })) },
      ],
    }
  }

  const projects = status.projects.filter(({ connection }) => connection === 'connected' || connection === 'run')
  const recent = status.recent.slice(0, 8).map(({ session, title, state }) => ({
    label: label(`${title || session} (${state})`),
    click: open(`overview?reingest=${encodeURIComponent(session)}`),
  }))
  const pauses = PAUSES.map((pause) => ({
    label: pause.label,
    click: attempt(() => call('pause', { until: pause.until() })),
  }))

  return [
    { label: label(status.sentence), enabled: false },
    ...status.problems
      .filter((problem) => problem.severity !== 'notice')
      .slice(0, 3)
      .flatMap(({ message, remedy }) => (status.sentence.startsWith(message) ? [remedy] : [message]))
      .map((text) => ({ label: label(text), click: open('overview') })),
    SEPARATOR,
    { label: 'Directories', enabled: projects.length > 0, submenu: projects.map(projectItem) },
    { label: 'Recent ingestions', enabled: recent.length > 0, submenu: recent },
    SEPARATOR,
    status.paused ? { label: 'Resume', click: attempt(() => call('resume', {})) } : { label: 'Pause', submenu: pauses },
    { label: 'Backfill…', enabled: projects.length > 0, click: open('overview?backfill') },
    { label: 'Open OpenCode Memory', click: open('overview') },
    SEPARATOR,
    {
      label: 'Start at login',
      type: 'checkbox',
      checked: startsAtLogin,
      click: attempt(() => call('loginItem', { enabled: !startsAtLogin })),
    },
    { label: 'Quit', click: () => void call('quit', {}) },
  ]
}
