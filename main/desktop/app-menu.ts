import { Menu, type MenuItemConstructorOptions as Item } from 'electron'

const VIEW: Item = {
  label: 'View',
  submenu: [
    { role: 'resetZoom' },
    { role: 'zoomIn' },
    // On most keyboards the plus sign needs Shift, and browsers do not insist on it.
    { role: 'zoomIn', accelerator: 'CommandOrControl+=', visible: false },
    { role: 'zoomOut' },
  ],
}

/** It is here for its shortcuts. macOS needs one even for copy and paste; elsewhere it stays hidden until Alt is pressed. */
export function appMenu(): Menu {
  return Menu.buildFromTemplate(
    process.platform === 'darwin'
      ? [{ role: 'appMenu' }, { role: 'fileMenu' }, { role: 'editMenu' }, VIEW, { role: 'windowMenu' }]
      : [{ label: 'File', submenu: [{ role: 'close' }, { role: 'quit' }] }, VIEW],
  )
}
