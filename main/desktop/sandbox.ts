import { app, ipcMain, protocol, session } from 'electron'
import { UserError } from '../../shared/errors.ts'
import { replyTo } from '../engine/reply.ts'
import { windowFile } from '../engine/window-files.ts'

export const WINDOW_URL = 'app://window/'

/** Electron wants this before it is ready. */
export function registerWindowScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: 'app', privileges: { standard: true, secure: true, codeCache: true } },
  ])
}

/** Serves our page, and lets it do nothing but call the API: no network, no navigation, no other window. */
export function confineWindows(call: (name: string, input: unknown) => Promise<unknown>): void {
  protocol.handle('app', async (request) => {
    const file = await windowFile(new URL(request.url).pathname)
    return file ? new Response(file.body, { headers: file.headers }) : new Response(null, { status: 404 })
  })

  const { defaultSession } = session
  // Chromium would download dictionaries.
  defaultSession.setSpellCheckerEnabled(false)
  defaultSession.setSpellCheckerLanguages([])
  defaultSession.webRequest.onBeforeRequest({ urls: ['*://*/*'] }, (_, decide) => decide({ cancel: true }))
  const mayUse = (permission: string) => permission === 'clipboard-sanitized-write'
  defaultSession.setPermissionRequestHandler((_, permission, decide) => decide(mayUse(permission)))
  defaultSession.setPermissionCheckHandler((_, permission) => mayUse(permission))

  app.on('web-contents-created', (_, contents) => {
    contents.on('will-navigate', (event) => event.preventDefault())
    contents.setWindowOpenHandler(() => ({ action: 'deny' }))
  })

  ipcMain.handle('call', (event, name: unknown, input: unknown) =>
    replyTo(() => {
      if (!event.senderFrame?.url.startsWith(WINDOW_URL)) throw new UserError("Only the app's own window may call.")
      return call(String(name), input)
    }),
  )
}
