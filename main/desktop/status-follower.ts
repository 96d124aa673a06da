import { app, Notification } from 'electron'
import type { Call } from '../../shared/api/index.ts'
import type { Status } from '../../shared/api/overview.ts'
import { alertTracker } from './alerts.ts'

/** A menu that is rebuilt more often than this cannot be clicked. */
const PACE_MS = 700

/** Returns the function to call on a change. It shows the newest status, at a pace, and notifies of what lasts. */
export function followStatus(call: Call, show: (status: Status) => void): () => void {
  const track = alertTracker(Date.now())
  let busy = false
  let stale = false
  let alertTimer: NodeJS.Timeout | undefined

  function refresh(): void {
    stale = busy
    if (busy) return
    busy = true
    const rest = () =>
      setTimeout(() => {
        busy = false
        if (stale) refresh()
      }, PACE_MS)
    void call('status', {}).then(announce).finally(rest)
  }

  function announce(status: Status): void {
    show(status)
    const { alerts, nextDue } = track(status, Date.now())
    for (const body of alerts) {
      new Notification({ title: app.name, body }).on('click', () => void call('openWindow', {})).show()
    }
    clearTimeout(alertTimer)
    if (nextDue) alertTimer = setTimeout(refresh, nextDue - Date.now())
  }

  return refresh
}
