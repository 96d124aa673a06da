import { readFile } from 'node:fs/promises'
import { join, sep } from 'node:path'
import { lookup } from 'mrmime'
import { builtPath } from './built.ts'

/** React Aria injects a style tag, hence the one exception. */
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
}

/** A file of the built window with its headers, for Electron's protocol and `watch --ui` alike. */
export async function windowFile(pathname: string) {
  const root = builtPath('renderer')
  const file = join(root, pathname === '/' ? 'index.html' : pathname)
  const body = file.startsWith(root + sep) ? await readFile(file).catch(() => null) : null
  return body && { body, headers: { ...HEADERS, 'content-type': lookup(file) ?? 'application/octet-stream' } }
}
