import { realpathSync } from 'node:fs'
import type { Host } from '../engine/context.ts'
import { settingsPath } from '../engine/paths.ts'
import { storeOptions } from '../engine/settings-file.ts'

export function cliHost(env: NodeJS.ProcessEnv): Host {
  return {
    async writeSettings(changes) {
      const { default: Conf } = await import('conf')
      new Conf({ ...storeOptions(settingsPath(env)), configName: 'settings' }).set(changes)
    },
    // The installed app's shim names itself, as its Electron runs the command line only through that shim.
    get cliCommand() {
      return env.OPENCODE_MEMORY_SHIM ? [env.OPENCODE_MEMORY_SHIM] : [process.execPath, realpathSync(process.argv[1]!)]
    },
  }
}
