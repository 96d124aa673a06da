import { spawn } from 'node:child_process'
import { resolve } from 'node:path'
import { onTestFinished } from 'vitest'

export const CLI_ENTRY = resolve(process.env.CLI_ENTRY ?? 'main/cli/index.ts')

/** Starts the command line in a home. It is ended with the test, if it still runs. */
export function startCli(home, args, { env = {}, cwd = home.path } = {}) {
  const child = spawn(process.execPath, [CLI_ENTRY, ...args], { cwd, env: { ...home.env, ...env } })
  const output = { stdout: '', stderr: '' }
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text))
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text))
  const exited = new Promise<{ code; stdout; stderr }>((done) => child.on('close', (code) => done({ code, ...output })))
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), exited)
  onTestFinished(async () => {
    await stop()
  })
  return { child, output, exited, stop }
}

export function runCli(home, args, options = {}) {
  const { child, exited } = startCli(home, args, options)
  child.stdin.end()
  return exited
}

/** Runs a command with `--json` and parses what it prints. */
export async function cliJson(home, args, options = {}) {
  const { code, stdout, stderr } = await runCli(home, [...args, '--json'], options)
  if (!stdout) throw new Error(`${args.join(' ')} exited with ${code}: ${stderr}`)
  return JSON.parse(stdout)
}
