import { mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { UserError } from '../../shared/errors.ts'
import type { Settings } from '../../shared/settings.ts'
import { lockOf } from '../memory/damage.ts'
import { openMemory } from '../memory/open.ts'
import { fixedOptions, parseOptions, resolveConfig } from './config.ts'
import { connectionOf } from './connections.ts'
import type { Config, Context, Host, Run } from './context.ts'
import { takeLock } from './lock.ts'
import { absolutePath, memoryPath, settingsPath } from './paths.ts'
import { settingsReader } from './settings-file.ts'

export function openContext({ env, host, run }: { env: NodeJS.ProcessEnv; host: Host; run?: Partial<Run> }): Context {
  const settingsFile = settingsPath(env)
  const saved = settingsReader(settingsFile)
  const memory = openMemory(memoryPath(env))
  const typed = [...(run?.directories ?? []), ...(env.OPENCODE_DIRECTORIES?.split(',') ?? [])]
  let resolved: { from: Settings; config: Config } | undefined

  const context: Context = {
    memory,
    env,
    host,
    settingsFile,
    lockFile: lockOf(memory.path),
    run: {
      all: run?.all ?? false,
      waiting: run?.waiting ?? false,
      directories: typed.filter((path) => path.trim()).map((path) => absolutePath(path, env)),
    },
    saved,
    config() {
      const from = saved()
      if (resolved?.from !== from) resolved = { from, config: resolveConfig(from, fixedOptions(env), env) }
      return resolved.config
    },
    draftConfig: (changes) => resolveConfig(context.config(), parseOptions(changes), env),
    updateSettings: (change) => whileLocked(`${settingsFile}.lock`, () => host.writeSettings(change(saved()))),
    connection: (project) => connectionOf(context, project),
    async llmKey() {
      const { sealedLlmKey } = saved()
      return env.OPENAI_API_KEY?.trim() || (sealedLlmKey && host.keyring ? host.keyring.open(sealedLlmKey) : null)
    },
  }
  return context
}

/** Without this, two processes that change the settings at once could drop an exclusion. */
async function whileLocked(file: string, work: () => Promise<void>): Promise<void> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  for (let attempt = 0; attempt < 1000; attempt++) {
    const release = takeLock(file, 0)
    if (release) return work().finally(release)
    await sleep(5 + Math.random() * 20)
  }
  throw new UserError(`Another process keeps the settings locked (${file}). Try again.`)
}
