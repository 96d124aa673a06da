import { app, Menu, type NativeImage, nativeImage, nativeTheme, type Rectangle, Tray } from 'electron'
import type { Call } from '../../shared/api/index.ts'
import type { Status } from '../../shared/api/overview.ts'
import type { State } from '../../shared/status.ts'
import { drawGlyph, type Palette } from './tray-glyph.ts'
import { trayMenu } from './tray-menu.ts'

/** Linux trays give neither a position nor a right click, so there the menu is all there is. */
const MENU_ONLY = process.platform === 'linux'

export function createTray(call: Call, togglePopover: (icon: Rectangle) => void) {
  const tray = new Tray(iconFor('working'))
  let state: State = 'working'
  let menu: Menu | undefined
  let shownMenu = ''

  nativeTheme.on('updated', () => tray.setImage(iconFor(state)))
  tray.on('click', (_, bounds) => (MENU_ONLY ? void call('openWindow', {}) : togglePopover(bounds)))
  tray.on('right-click', () => tray.popUpContextMenu(menu))

  return {
    show(status: Status, startsAtLogin: boolean): void {
      if (status.state !== state) tray.setImage(iconFor(status.state))
      state = status.state
      const template = trayMenu(status, startsAtLogin, call)
      const described = JSON.stringify(template)
      if (described === shownMenu) return
      shownMenu = described
      menu = Menu.buildFromTemplate(template)
      tray.setToolTip(`${app.name}: ${status.sentence}`)
      if (MENU_ONLY) tray.setContextMenu(menu)
    },
  }
}

function iconFor(state: State): NativeImage {
  if (MENU_ONLY) {
    const palette: Palette = { ink: [245, 245, 245], alert: [255, 92, 80], outline: true }
    return nativeImage.createFromBitmap(drawGlyph(state, 48, palette), { width: 48, height: 48 })
  }
  const light = process.platform === 'win32' && nativeTheme.shouldUseDarkColorsForSystemIntegratedUI
  const palette: Palette = { ink: light ? [255, 255, 255] : [0, 0, 0], alert: [232, 60, 50], outline: false }
  const icon = nativeImage.createEmpty()
  for (const scaleFactor of [1, 1.25, 1.5, 2, 3]) {
    const size = 16 * scaleFactor
    icon.addRepresentation({ scaleFactor, width: size, height: size, buffer: drawGlyph(state, size, palette) })
  }
  icon.setTemplateImage(true) // macOS keeps only the shape, and colours it to suit the menu bar.
  return icon
}
