import { join } from 'node:path'
import { quote } from 'shell-quote'
import type { Resume } from '../../shared/api/history.ts'
import type { Context } from '../engine/context.ts'
import { dataHome } from '../engine/paths.ts'
import type { FoundSession } from '../memory/find-session.ts'

export function resumeOf(
  context: Context,
  session: FoundSession,
  { fork = false, source = session.source } = {},
): Resume {
  const { opencodeId: id, directory } = session
  // Joined to its option, an id that looks like another option stays a value.
  const picks = [...(id.startsWith('-') ? [`--session=${id}`] : ['-s', id]), ...(fork ? ['--fork'] : [])]
  const elsewhere = source.endsWith('.db') && source !== join(dataHome(context.env), 'opencode', 'opencode.db')
  const launch: Omit<Resume, 'command'> = /^https?:\/\//.test(source)
    ? { directory: null, arguments: ['attach', source, `--dir=${directory}`, ...picks], variables: {} }
    : { directory, arguments: picks, variables: elsewhere ? { OPENCODE_DB: source } : {} }
  return { ...launch, command: commandLine(launch, process.platform) }
}

/** For a POSIX shell, or on Windows for PowerShell. */
export function commandLine(launch: Omit<Resume, 'command'>, platform: NodeJS.Platform): string {
  const variables = Object.entries(launch.variables)
  if (platform !== 'win32') {
    const run = [
      ...variables.map(([name, value]) => `${name}=${quote([value])}`),
      quote(['opencode', ...launch.arguments]),
    ]
    return `${launch.directory ? `${quote(['cd', launch.directory])} && ` : ''}${run.join(' ')}`
  }
  // PowerShell ends a string at a typographic quote too.
  const literal = (text: string) => (/^[\w-]+$/.test(text) ? text : `'${text.replace(/['‘’‚‛]/g, '$&$&')}'`)
  return [
    ...(launch.directory ? [`Set-Location -ErrorAction Stop -LiteralPath ${literal(launch.directory)}`] : []),
    ...variables.map(([name, value]) => `$env:${name} = ${literal(value)}`),
    ['opencode', ...launch.arguments.map(literal)].join(' '),
  ].join('; ')
}
