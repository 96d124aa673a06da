import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { connect } from 'node:net'
import { dirname, join, resolve } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { cliHost } from '../../main/cli/host.ts'
import { takeLock } from '../../main/engine/lock.ts'
import { openContext } from '../../main/engine/open-context.ts'
import { builtinAddress, startBuiltin } from '../../main/graphiti/builtin/index.ts'
import { install } from '../../main/graphiti/builtin/install.ts'
import { listProblems } from '../../main/memory/problems.ts'
import { startCountingModel } from '../support/counting-model.ts'
import { makeHome } from '../support/home.ts'

const CACHE = resolve('node_modules/.cache/opencode-memory')
export const SLOW = { timeout: 50_000 }

/** What uv needs to reach its index, and the FalkorDB build to use where falkordblite has none. */
const MACHINE = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => /^(UV_|SSL_CERT_|FALKORDB_|(https?|no)_proxy$)/i.test(name)),
)

/** Installs Graphiti once for all tests, and gives the embedded database's binaries. */
export async function sharedInstall() {
  mkdirSync(CACHE, { recursive: true })
  const release = takeLock(join(CACHE, 'lock'), 120_000)
  const config = { dataFolder: CACHE, databaseUrl: null }
  return install(config, process.env, new AbortController().signal, () => {}).finally(release)
}

/** A home that is set to use the built-in Graphiti, with a counting model. Nothing is started in it yet. */
export async function builtinHome(variables = {}, { installed = true, cleanUp = onTestFinished } = {}) {
  const model = await startCountingModel()
  const home = makeHome({ ...MACHINE, GRAPHITI_API: 'builtin', OPENAI_BASE_URL: model.url, ...variables })
  const folder = join(dirname(home.memoryFile), 'graphiti')
  if (installed) {
    await sharedInstall()
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    for (const name of ['venv', 'falkordblite']) {
      if (existsSync(join(CACHE, 'graphiti', name))) symlinkSync(join(CACHE, 'graphiti', name), join(folder, name))
    }
  }
  const context = openContext({ env: home.env, host: cliHost(home.env) })
  let service
  cleanUp(async () => {
    await service?.stop()
    await model.stop()
    context.memory.close()
    home.remove()
  })

  const address = () => builtinAddress(context)
  const rig = {
    home,
    folder,
    model,
    context,
    address,
    problems: () => listProblems(context.memory),
    supervise: () => (service = startBuiltin(context)),
    /** Waits for a server other than the one that had this token. */
    running: (before?: string) =>
      vi.waitFor(() => expect(address()?.token ?? before, JSON.stringify(rig.problems())).not.toBe(before), SLOW),
    adapterPid: () => JSON.parse(readFileSync(join(folder, 'address.json'), 'utf8')).pid as number,
    databasePid: async () => Number(/process_id:(\d+)/.exec(await askDatabase(folder, 'INFO server'))[1]),
    /** Kills a process of the server with -9, and waits for the supervisor to bring it back. */
    async crash(pid: number) {
      const { token } = address()
      process.kill(pid, 'SIGKILL')
      await rig.running(token)
    },
    group: (name: string) => groupApi(address, name),
  }
  return rig
}

export async function runningBuiltin(variables = {}, options = {}) {
  const rig = await builtinHome(variables, options)
  const service = rig.supervise()
  await rig.running()
  return { ...rig, service }
}

export async function askDatabase(folder: string, command: string): Promise<string> {
  const socket = connect(join(folder, 'database.sock'))
  socket.write(`${command}\r\n`)
  const [reply] = await once(socket, 'data')
  socket.destroy()
  return String(reply)
}

export const day = (number: number) => new Date(Date.UTC(2026, 0, number)).toISOString().replace('.000', '')

function groupApi(address, group_id: string) {
  async function request(path: string, body?: object) {
    const { url, token } = address()
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
    const reply = await fetch(url + path, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) })
    return { code: reply.status, ...(await reply.json()) }
  }
  const get = (path, values = {}) => request(`${path}?${new URLSearchParams({ group_id, ...values }).toString()}`)
  const api = {
    request,
    post: (name, episode_body, date = 1, more = {}) =>
      request('/v1/episodes', {
        group_id,
        name,
        episode_body,
        source_description: `about ${name}`,
        reference_time: day(date),
        ...more,
      }),
    status: (name, wait = 0) => get('/v1/episodes/status', { name, wait }),
    /** Posts an episode, and gives its status once the work on it has ended. */
    add: async (name, body, date = 1, more = {}) => (await api.post(name, body, date, more), api.status(name, 30)),
    list: async () => (await get('/v1/episodes')).episodes,
    names: async () => (await api.list()).map(({ name }) => name),
    remove: (...names) => request('/v1/episodes/delete', { group_id, names }),
    search: async (query = '') => (await request('/v1/search', { group_id, query, limit: 200 })).facts,
    neighbours: async (entity) => (await get('/v1/neighbours', { entity })).facts,
    /** The text of each fact that holds now. */
    holding: async () => (await api.search()).flatMap(({ fact, invalid_at }) => (invalid_at ? [] : fact)).sort(),
  }
  return api
}
