import { app, BrowserWindow, type BrowserWindowConstructorOptions, nativeTheme, type Rectangle, screen } from 'electron'
import { builtPath } from '../engine/built.ts'
import appIcon from './icons/app.png?asset'
import { WINDOW_URL } from './sandbox.ts'

const POPOVER = { width: 360, height: 480 }

/** Windows exist only while they are open, as a hidden one would keep a whole renderer process alive. */
export function createWindows() {
  let main: BrowserWindow | null = null
  let popover: BrowserWindow | null = null
  let mainBounds: Partial<Rectangle> = { width: 1080, height: 720 }
  let popoverClosed = -Infinity

  return {
    open(route?: string): void {
      popover?.close()
      if (main) {
        if (route) main.webContents.send('navigate', route)
        if (main.isMinimized()) main.restore()
        return main.show()
      }
      const window = createWindow(route ?? 'overview', { ...mainBounds, minWidth: 720, minHeight: 480 })
      window.on('close', () => (mainBounds = window.getNormalBounds()))
      window.on('closed', () => {
        main = null
        app.dock?.hide()
      })
      void app.dock?.show()
      main = window
    },

    togglePopover(icon: Rectangle): void {
      // A click on the icon first takes the focus from an open popover, which closes it.
      if (popover || performance.now() - popoverClosed < 250) return popover?.close()
      const window = createWindow('popover', {
        ...besideIcon(icon),
        show: false,
        frame: false,
        resizable: false,
        skipTaskbar: true,
        alwaysOnTop: true,
      })
      window.once('ready-to-show', () => window.show())
      window.webContents.on('before-input-event', (_, { key }) => key === 'Escape' && window.close())
      window.on('blur', () => window.close())
      window.on('closed', () => {
        popover = null
        popoverClosed = performance.now()
      })
      popover = window
    },

    tellChanged(): void {
      for (const window of [main, popover]) if (!window?.isDestroyed()) window?.webContents.send('changed')
    },
  }
}

function createWindow(route: string, options: BrowserWindowConstructorOptions): BrowserWindow {
  const window = new BrowserWindow({
    title: app.name,
    icon: appIcon,
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#16171a' : '#f7f7f8',
    webPreferences: {
      preload: builtPath('preload', 'preload.cjs'),
      sandbox: true,
      contextIsolation: true,
      spellcheck: false,
    },
    ...options,
  })
  window.webContents.on('render-process-gone', () => window.destroy())
  window.loadURL(`${WINDOW_URL}#${route}`).catch(() => {}) // It rejects when the window is closed early.
  return window
}

/** Centred on the icon and kept inside the work area, which puts it under a menu bar or beside a taskbar. */
function besideIcon(icon: Rectangle): Rectangle {
  const area = screen.getDisplayMatching(icon).workArea
  const within = (wanted: number, start: number, room: number) =>
    Math.round(Math.max(start + 4, Math.min(wanted, start + room - 4)))
  return {
    ...POPOVER,
    x: within(icon.x + icon.width / 2 - POPOVER.width / 2, area.x, area.width - POPOVER.width),
    y: within(icon.y, area.y, area.height - POPOVER.height),
  }
}
