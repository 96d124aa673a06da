import { app, Menu, powerMonitor } from 'electron'
import type { Call } from '../../shared/api/index.ts'
import { appMenu } from './app-menu.ts'
import { desktopApi } from './desktop-api.ts'
import { startEngineThread } from './engine-thread.ts'
import { asksToStayHidden, startedHidden, startsAtLogin } from './login-item.ts'
import { quitAfter } from './quit.ts'
import { confineWindows, registerWindowScheme } from './sandbox.ts'
import { followStatus } from './status-follower.ts'
import { createTray } from './tray.ts'
import { createWindows } from './windows.ts'

function run(): void {
  const windows = createWindows()
  const engine = startEngineThread(changed)
  const api = desktopApi(engine, (route) => windows.open(route), changed)
  const tray = createTray(api as Call, (icon) => windows.togglePopover(icon))
  const refreshTray = followStatus(api as Call, (status) => tray.show(status, startsAtLogin()))

  function changed(): void {
    windows.tellChanged()
    refreshTray()
  }

  confineWindows(api)
  powerMonitor.on('resume', engine.reconnect)
  // Starting the app again opens its window, which is the way in where no tray is shown.
  app.on('second-instance', (_, argv) => asksToStayHidden(argv) || windows.open())
  app.on('activate', () => windows.open())
  app.on('window-all-closed', () => {}) // Without a listener, Electron would quit.
  quitAfter(() => engine.stop())

  if (startedHidden()) app.dock?.hide()
  else windows.open()
}

if (app.requestSingleInstanceLock()) {
  if (process.platform === 'win32') app.setAppUserModelId('dev.opencode-memory.app')
  Menu.setApplicationMenu(appMenu())
  registerWindowScheme()
  void app.whenReady().then(run)
} else app.quit()
