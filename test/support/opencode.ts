import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join, resolve } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { type Script, startScriptedModel } from './scripted-model.ts'

export type Line = '1.x' | '2.x'
export const LINES: Line[] = ['1.x', '2.x']

const WINDOWS = process.platform === 'win32'
const PLATFORM = `${WINDOWS ? 'windows' : process.platform}-${process.arch}`
const PACKAGES = { '1.x': `opencode-${PLATFORM}`, '2.x': `@opencode/cli-${PLATFORM}` }

/** With these, OpenCode connects to nothing but the scripted model. */
const OFFLINE = {
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  OPENCODE_DISABLE_FREE_MODELS: '1',
  npm_config_offline: 'true',
}

/**
 * The real OpenCode in a home, talking to a scripted model. The model is configured through a variable, so the home's
 * `opencode.json` is the test's own; `config` adds to it, as in `{ mcp: … }`. Its processes end with the test.
 * Do not prompt 1.x through its `/api` routes: they ignore that variable, and would call a hosted model.
 */
export async function realOpenCode(
  home,
  line: Line = '1.x',
  { script = undefined as Script | undefined, config = {} } = {},
) {
  const model = await startScriptedModel(script)
  const binary = resolve('node_modules', PACKAGES[line], 'bin', WINDOWS ? 'opencode.exe' : 'opencode')
  const env = {
    ...home.env,
    ...OFFLINE,
    TMPDIR: home.path,
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...configFor(model.url), ...config }),
  }

  function start(args: string[], cwd: string, variables = {}) {
    // `run` waits for the end of its input, so it gets none.
    const child = spawn(binary, args, {
      cwd,
      env: { ...env, PWD: cwd, ...variables },
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    const output = { stdout: '', stderr: '' }
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text))
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text))
    const exited = once(child, 'close').then(([code]) => ({ code, ...output }))
    async function stop() {
      child.kill('SIGKILL')
      await exited
    }
    onTestFinished(stop)
    return { exited, stop }
  }

  /** One turn of `opencode run`, in a new session or in the one given. Throws if OpenCode fails. */
  async function run(directory: string, prompt: string, { session = '' } = {}) {
    const args = ['run', '--format', 'json', ...(session ? ['--session', session] : [])]
    // Without the flag, 2.x would leave a shared service running on a fixed port.
    if (line === '2.x') args.push('--standalone')
    // Word by word, as OpenCode puts an argument with spaces in quotes.
    const { code, stdout, stderr } = await start([...args, ...prompt.split(' ')], directory).exited
    if (code !== 0) throw new Error(`opencode run exited with ${code}: ${stdout}${stderr}`)
    const events = stdout
      .trim()
      .split('\n')
      .map((text) => JSON.parse(text))
    return { session: events[0].sessionID as string, events }
  }

  /** `opencode serve` on loopback. 2.x insists on a password, so it has one unless told otherwise. */
  async function serve({ password = line === '2.x' ? 'serve-password' : '' } = {}) {
    // Port 0 would make OpenCode try its default port first.
    const port = await freePort()
    const url = `http://127.0.0.1:${port}`
    const api = serverApi(line, url, password)
    let running
    async function launch() {
      const args = ['serve', '--hostname', '127.0.0.1', '--port', String(port)]
      running = start(args, home.path, password ? { OPENCODE_SERVER_PASSWORD: password } : {})
      const health = () => api.request('GET', line === '1.x' ? '/global/health' : '/api/info', undefined, 2000)
      await expect.poll(health, { timeout: 60_000, interval: 200 }).toHaveProperty('version')
    }
    await launch()
    return {
      url,
      password,
      /** The variables that make our program follow this server. */
      env: { OPENCODE_API_URL: url, ...(password && { OPENCODE_SERVER_PASSWORD: password }) },
      ...api,
      stop: () => running.stop(),
      /** Starts it again after `stop`, on the same port. */
      start: launch,
    }
  }

  return { model, run, serve, exec: (args: string[], cwd = home.path) => start(args, cwd).exited }
}

function configFor(baseURL: string) {
  const coder = { limit: { context: 200_000, output: 8000 }, cost: { input: 3, output: 15 } }
  return {
    model: 'scripted/coder',
    share: 'disabled',
    enabled_providers: ['scripted'],
    provider: {
      scripted: { npm: '@ai-sdk/openai-compatible', options: { baseURL, apiKey: 'unused' }, models: { coder } },
    },
  }
}

function serverApi(line: Line, url: string, password: string) {
  const authorization = `Basic ${btoa(`opencode:${password}`)}`
  const directories = new Map<string, string>()

  async function request(method: string, path: string, body?: object, timeout = 120_000) {
    const headers = { 'content-type': 'application/json', ...(password && { authorization }) }
    const signal = AbortSignal.timeout(timeout)
    const response = await fetch(url + path, { method, headers, signal, ...(body && { body: JSON.stringify(body) }) })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`)
    return text ? JSON.parse(text) : null
  }

  async function createSession(directory: string): Promise<string> {
    if (line === '2.x') return (await request('POST', '/api/session', { location: { directory } })).data.id
    const query = `?directory=${encodeURIComponent(directory)}`
    const { id } = await request('POST', `/session${query}`, {})
    directories.set(id, query)
    return id
  }

  /** Resolves when the turn has ended. */
  async function prompt(session: string, text: string) {
    if (line === '1.x') {
      await request('POST', `/session/${session}/message${directories.get(session)}`, {
        parts: [{ type: 'text', text }],
      })
      return
    }
    await request('POST', `/api/session/${session}/prompt`, { text })
    await request('POST', `/api/experimental/session/${session}/wait`, {})
  }

  return { request, createSession, prompt }
}

/** A loopback port that nothing listens on just now. */
async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** A folder under the home's `code`. It is a git repository with one commit of its own, unless `git` is false. */
export function makeProject(home, name: string, { git = true, remote = '' } = {}): string {
  const directory = join(home.path, 'code', name)
  mkdirSync(directory, { recursive: true })
  writeFileSync(join(directory, 'README.md'), `# ${name}\n`)
  if (!git) return directory
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid']
  const commands = [['init'], ['add', '.'], [...identity, 'commit', '-m', `Start ${name}`]]
  if (remote) commands.push(['remote', 'add', 'origin', remote])
  for (const args of commands) execFileSync('git', args, { cwd: directory, env: home.env, stdio: 'ignore' })
  return directory
}
