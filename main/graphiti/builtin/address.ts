import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Config, Context } from '../../engine/context.ts'

interface Address {
  url: string
  token: string
}

/** Holds the Python environment, the embedded database and the address. */
export const builtinFolder = (config: Config) => join(config.dataFolder, 'graphiti')
const addressFile = (config: Config) => join(builtinFolder(config), 'address.json')

/** Where the built-in Graphiti listens now, for any process. Null while it is not running. */
export function builtinAddress(context: Context): Address | null {
  const file = addressFile(context.config())
  try {
    const { url, token, pid } = JSON.parse(readFileSync(file, 'utf8')) as Address & { pid: number }
    // After a crash the file stays, and its port may be someone else's by now.
    process.kill(pid, 0)
    return { url, token }
  } catch {
    return null
  }
}

export function publishAddress(config: Config, address: Address, pid: number): void {
  writeFileSync(addressFile(config), JSON.stringify({ ...address, pid }), { mode: 0o600 })
}

export function withdrawAddress(config: Config): void {
  rmSync(addressFile(config), { force: true })
}
