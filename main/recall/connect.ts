import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { createTwoFilesPatch } from 'diff'
import { findNodeAtLocation, getNodeValue, type Node } from 'jsonc-parser'
import type { ConfigChange } from '../../shared/api/recall.ts'
import { VARIABLES } from '../../shared/settings.ts'
import type { Context } from '../engine/context.ts'
import { absolutePath, configHome, dataHome, memoryPath } from '../engine/paths.ts'
import { loadRedactor, type Redact } from '../redact/index.ts'
import { type ConfigFile, readConfigFile, writeConfigFile } from './config-file.ts'
import { treeOf, withoutValue, withValue } from './jsonc-edit.ts'

const NAME = 'opencode-memory'
/** Both lines of OpenCode read this form. */
const SHARED_PLACE = ['mcp', NAME]
/** 2.x has a form of its own as well. */
const V2_PLACE = ['mcp', 'servers', NAME]
const NEW_FILE = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'
/** What tells recall where the history and the graph are. Keys and passwords are never written to the file. */
const CARRIED_OPTIONS = ['opencodeDb', 'graphitiUrl', 'graphitiApi', 'graphitiReadUrl', 'groupId'] as const

function nodeAt(text: string, path: string[]): Node | undefined {
  const root = treeOf(text)
  return root && findNodeAtLocation(root, path)
}

/** OpenCode may be started from somewhere that lacks this shell's variables. */
function carriedVariables(context: Context, redact: Redact): [name: string, value: string][] {
  const { env } = context
  const config = context.config()
  const homeOnly = { HOME: env.HOME, USERPROFILE: env.USERPROFILE }
  const moved = (place: typeof memoryPath) => (place(env) === place(homeOnly) ? null : place(env))
  const values = {
    STATE_FILE: moved(memoryPath),
    XDG_CONFIG_HOME: moved(configHome),
    XDG_DATA_HOME: moved(dataHome),
    OPENCODE_HOME: config.opencodeData,
    ...Object.fromEntries(CARRIED_OPTIONS.map((option) => [VARIABLES[option], config[option]])),
  }
  return Object.entries(values).flatMap(([name, value]) =>
    value && env[name]?.trim() && redact(value) === value ? [[name, value] as const] : [],
  )
}

/** An entry that is there keeps whatever else the user has put into it. */
function withEntry(original: string, command: string[], variables: [string, string][]): string {
  let text = treeOf(original) ? original : original + (/[^\n]$/.test(original) ? '\n' : '') + NEW_FILE
  const usesV2 = nodeAt(text, ['mcp', 'servers'])?.type === 'object' && !nodeAt(text, ['mcp', 'servers', 'type'])
  const place = usesV2 && !nodeAt(text, SHARED_PLACE) ? V2_PLACE : SHARED_PLACE
  const valueAt = (...path: string[]): unknown => {
    const node = nodeAt(text, [...place, ...path])
    return node && getNodeValue(node)
  }
  const set = (value: unknown, ...path: string[]) => {
    if (!isDeepStrictEqual(valueAt(...path), value)) text = withValue(text, [...place, ...path], value)
  }
  if (valueAt('type') !== 'local') set({ type: 'local', command, ...(place === SHARED_PLACE && { enabled: true }) })
  set(command, 'command')
  if (valueAt('enabled') === false) set(true, 'enabled')
  if (valueAt('disabled') === true) set(false, 'disabled')
  if (variables.length > 0 && nodeAt(text, [...place, 'environment'])?.type !== 'object') set({}, 'environment')
  for (const [name, value] of variables) set(value, 'environment', name)
  return text
}

/** Adds recall to OpenCode's global config, or takes it out of each file that has it. */
export async function connect(
  context: Context,
  { remove, dryRun }: { remove: boolean; dryRun: boolean },
): Promise<ConfigChange> {
  const redact = await loadRedactor()
  const { env, host } = context
  const folder = env.OPENCODE_CONFIG_DIR?.trim()
    ? absolutePath(env.OPENCODE_CONFIG_DIR, env)
    : join(configHome(env), 'opencode')
  // OpenCode merges the two, and the first wins.
  const [jsonc, json] = ['opencode.jsonc', 'opencode.json'].map((name) => readConfigFile(join(folder, name))) as [
    ConfigFile,
    ConfigFile,
  ]
  const holding = [jsonc, json].filter(({ text }) => nodeAt(text, SHARED_PLACE) ?? nodeAt(text, V2_PLACE))
  const target = holding[0] ?? [jsonc, json].find(({ text }) => nodeAt(text, ['mcp'])) ?? (jsonc.exists ? jsonc : json)

  const edits = remove
    ? holding.map((file) => ({ file, text: [SHARED_PLACE, V2_PLACE].reduce(withoutValue, file.text) }))
    : [{ file: target, text: withEntry(target.text, [...host.cliCommand, 'mcp'], carriedVariables(context, redact)) }]
  const changes = edits.filter(({ file, text }) => text !== file.text)
  if (!dryRun) for (const { file, text } of changes) writeConfigFile(file, text)

  const patches = changes.map(({ file, text }) =>
    createTwoFilesPatch(file.path, file.path, file.text, text, undefined, undefined, { context: 3 }),
  )
  // The lines around the change may hold other servers' keys.
  return {
    file: target.path,
    diff: redact(patches.join('').replace(/^(?:Index: .*|=+)\n/gm, '')),
    applied: !dryRun && changes.length > 0,
  }
}
