import { isUtf8 } from 'node:buffer'
import * as fs from 'node:fs'
import { dirname } from 'node:path'
import { findNodeAtLocation, type ParseError, printParseErrorCode } from 'jsonc-parser'
import { messageOf, UserError } from '../../shared/errors.ts'
import { treeOf } from './jsonc-edit.ts'

const BOM = '\uFEFF'

/** One of OpenCode's config files. `text` is without its byte order mark, and empty if there is no file. */
export interface ConfigFile {
  path: string
  exists: boolean
  bom: string
  text: string
}

function faultOf(text: string): string | undefined {
  const errors: ParseError[] = []
  const root = treeOf(text, errors)
  const [first] = errors
  if (first)
    return `it is not valid JSON (${printParseErrorCode(first.error)} on line ${text.slice(0, first.offset).split('\n').length})`
  if (!root) return undefined
  if (root.type !== 'object') return 'it does not hold a JSON object'
  if ((findNodeAtLocation(root, ['mcp'])?.type ?? 'object') !== 'object') return 'its "mcp" is not an object'
  // OpenCode would read the last one.
  const repeated = (root.children ?? []).filter(({ children }) => children?.[0]?.value === 'mcp').length > 1
  return repeated ? 'it has "mcp" more than once' : undefined
}

/** Throws for a file that could not be edited safely. */
export function readConfigFile(path: string): ConfigFile {
  if (!fs.existsSync(path)) return { path, exists: false, bom: '', text: '' }
  try {
    const bytes = fs.readFileSync(path)
    const bom = bytes.toString().startsWith(BOM) ? BOM : ''
    const text = bytes.toString().slice(bom.length)
    const fault = isUtf8(bytes) ? faultOf(text) : 'it is not saved as UTF-8'
    if (fault) throw new Error(fault)
    return { path, exists: true, bom, text }
  } catch (error) {
    throw new UserError(`${path} was left alone, as ${messageOf(error)}. Correct that and try again.`)
  }
}

/** Replaces the file behind any symbolic link in one step, with its mode and owner, so a full disk cannot cut it short. */
function replace(path: string, content: string): void {
  const target = fs.realpathSync(path)
  fs.accessSync(target, fs.constants.W_OK)
  const { mode, uid, gid } = fs.statSync(target)
  const draft = `${target}.${process.pid}.tmp`
  try {
    fs.writeFileSync(draft, content, { mode: 0o600, flush: true })
    if (process.getuid?.() === 0) fs.chownSync(draft, uid, gid)
    fs.chmodSync(draft, mode)
    fs.renameSync(draft, target)
  } finally {
    fs.rmSync(draft, { force: true })
  }
}

export function writeConfigFile({ path, exists, bom }: ConfigFile, text: string): void {
  try {
    fs.mkdirSync(dirname(path), { recursive: true })
    if (exists) replace(path, bom + text)
    else fs.writeFileSync(path, text)
  } catch (error) {
    throw new UserError(
      `${path} could not be written (${messageOf(error)}). "connect --dry-run" shows the change to make.`,
    )
  }
}
