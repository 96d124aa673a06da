import type { Call, EngineMethod } from '../../shared/api/index.ts'
import { UsageError } from '../../shared/errors.ts'
import { createApi } from '../engine/api.ts'
import type { Context, Run } from '../engine/context.ts'
import { openContext } from '../engine/open-context.ts'
import { needsReopening } from '../memory/damage.ts'
import { cliHost } from './host.ts'
import { plain } from './table.ts'

/** What a command works with. Data goes to stdout, everything else to stderr. */
export interface Cli {
  /** A flag beats a variable by setting it here, before the first `context()` or `call()`. */
  env: NodeJS.ProcessEnv
  context(run?: Partial<Run>): Context
  call: Call<EngineMethod>
  print(options: { json?: boolean }, data: unknown, text: () => string): void
  note(text: string): void
  confirm(question: string, options: { yes?: boolean }): Promise<boolean>
  /** Lets go of the memory file. The next use opens it again. */
  close(): void
}

export function createCli(env: NodeJS.ProcessEnv): Cli {
  let opened: Context | undefined
  const cli: Cli = {
    env,
    context(run) {
      // Recall outlives a rebuild of the memory file.
      if (opened && needsReopening(opened.memory)) cli.close()
      opened ??= openContext({ env, host: cliHost(env), run })
      return opened
    },
    call: (name, input) => {
      // Every command refuses a bad setting, also one that the window would only show as a problem.
      if (name !== 'doctor') cli.context().config()
      return createApi(cli.context(), { once: true })(name, input)
    },
    print(options, data, text) {
      const output = options.json ? JSON.stringify(data, null, 2) : text()
      if (output) process.stdout.write(output.endsWith('\n') ? output : `${output}\n`)
    },
    note: (text) => void process.stderr.write(`${plain(text)}\n`),
    async confirm(question, { yes }) {
      if (yes) return true
      if (!process.stdin.isTTY) throw new UsageError(`${question} There is no terminal to ask on: add --yes.`)
      const { createInterface } = await import('node:readline/promises')
      const terminal = createInterface({ input: process.stdin, output: process.stderr })
      const answer = await terminal.question(`${plain(question)} [y/N] `).catch(() => '')
      terminal.close()
      return /^y(es)?$/i.test(answer.trim())
    },
    close() {
      opened?.memory.close()
      opened = undefined
    },
  }
  return cli
}
