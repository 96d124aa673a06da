import { app, BrowserWindow, dialog, type OpenDialogOptions } from 'electron'
import type * as z from 'zod/mini'
import { desktop } from '../../shared/api/desktop.ts'
import type { Output } from '../../shared/api/index.ts'
import { validate } from '../engine/validate.ts'
import type { EngineThread } from './engine-thread.ts'
import { setStartsAtLogin, startsAtLogin } from './login-item.ts'

type Table = typeof desktop
type Handlers = {
  [Name in keyof Table]: (input: z.output<Table[Name]['input']>) => Output<Name> | Promise<Output<Name>>
}

/** The whole API: the few methods that need Electron, and the engine's for the rest. */
export function desktopApi(engine: EngineThread, openWindow: (route: string) => void, onChange: () => void) {
  const handlers: Handlers = {
    async pickFolder() {
      const options: OpenDialogOptions = { title: 'Connect a project', properties: ['openDirectory'] }
      const parent = BrowserWindow.getFocusedWindow()
      const { filePaths } = await (parent ? dialog.showOpenDialog(parent, options) : dialog.showOpenDialog(options))
      return filePaths[0] ?? null
    },
    loginItem({ enabled }) {
      if (enabled !== undefined) {
        setStartsAtLogin(enabled)
        onChange()
      }
      return startsAtLogin()
    },
    openWindow({ route }) {
      openWindow(route)
      return null
    },
    quit() {
      app.quit()
      return null
    },
  }

  return async (name: string, input: unknown): Promise<unknown> => {
    if (!Object.hasOwn(desktop, name)) return engine.call(name, input)
    const method = name as keyof Table
    return handlers[method](validate(desktop[method].input, input, (path) => path || `The input of ${name}`) as never)
  }
}
