import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { copyConversations } from './store.ts'

/** Nothing can listen on port 0, so a program that would go online fails at once instead. */
const NOWHERE = 'http://127.0.0.1:0'
/** Answers questions about its process over IPC, and leaves its peak memory on stderr. */
const PROBE = `data:text/javascript,${encodeURIComponent(`
  import { isMainThread } from 'node:worker_threads'
  if (isMainThread) {
    process.on('message', () => process.send({ ...process.resourceUsage(), rss: process.memoryUsage.rss() }))
    process.channel?.unref()
    process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS * 1024))
  }`)}`

/** A throwaway home that holds a working copy of the store, and the means to run programs in it. */
export async function makeRig(options) {
  const home = mkdtempSync(join(tmpdir(), 'memory-bench-'))
  const children = new Set()
  process.once('SIGINT', () => process.exit(130)).once('SIGTERM', () => process.exit(143))
  process.once('exit', () => {
    for (const child of children) child.kill('SIGKILL')
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  })
  const store = join(home, '.local/share/opencode/opencode.db')
  const memoryFile = join(home, '.local/share/opencode-memory/state.db')
  mkdirSync(dirname(store), { recursive: true })
  copyConversations(options.db, store)
  // A store that was written a moment ago is looked at more closely than one at rest.
  await sleep(2500)

  const env = {
    PATH: process.env.PATH,
    HOME: home,
    USERPROFILE: home,
    OPENCODE_API_URL: 'none',
    GRAPHITI_API: 'none',
    GRAPHITI_API_URL: NOWHERE,
    HTTP_PROXY: NOWHERE,
    HTTPS_PROXY: NOWHERE,
    NO_PROXY: '127.0.0.1,localhost',
    DO_NOT_TRACK: '1',
    AGENTSVIEW_TELEMETRY_ENABLED: '0',
    AGENTSVIEW_DISABLE_UPDATE_CHECK: '1',
    AGENTSVIEW_NO_DAEMON: '1',
    TOKSCALE_PRICING_CACHE_ONLY: '1',
  }
  let synced = false

  const rig = {
    ...options,
    home,
    env,
    store,
    memoryFile,
    storeBytes: statSync(options.db).size,

    /** Runs a program to its end, and times the whole process. */
    run(command, args) {
      const started = performance.now()
      const result = spawnSync(command, args, { cwd: home, env, encoding: 'utf8', maxBuffer: 2 ** 30 })
      const ms = performance.now() - started
      if (result.error) throw result.error.code === 'ENOENT' ? new Error('not installed') : result.error
      if (result.status !== 0) throw new Error(`exit ${result.status}: ${result.stderr.trim()}`)
      return { ms, stdout: result.stdout, stderr: result.stderr }
    },
    ours: (...args) => rig.run(process.execPath, [options.cli, ...args]),
    probed: (...args) => rig.run(process.execPath, ['--import', PROBE, options.cli, ...args]),
    bareNode: () => rig.run(process.execPath, ['-e', '0']).ms,

    /** Starts a program, and waits until it prints something that matches `ready`. */
    async start(command, args, ready, stdio = ['ignore', 'pipe', 'pipe']) {
      const child = spawn(command, args, { cwd: home, env, stdio })
      children.add(child)
      const ended = once(child, 'exit').finally(() => children.delete(child))
      let output = ''
      const [match] = await new Promise((resolve, reject) => {
        const look = (data) => ready.test((output += data)) && resolve(ready.exec(output))
        for (const stream of [child.stdout, child.stderr]) stream.on('data', look)
        ended.then(() => reject(new Error(`it ended early: ${output.trim()}`)), reject)
      })
      return { child, match, stop: () => (child.kill(), ended) }
    },
    /** Our engine, with `usage()` for what its process has used so far. */
    async watch({ ui = false } = {}) {
      const args = ['--import', PROBE, options.cli, 'watch', ...(ui ? ['--ui'] : [])]
      const engine = await rig.start(process.execPath, args, ui ? /http:\S+(?=\n)/ : /Watching/, [
        'ignore',
        'pipe',
        'pipe',
        'ipc',
      ])
      const usage = async () => {
        engine.child.send('usage')
        return { ...(await once(engine.child, 'message'))[0], at: performance.now() }
      }
      return { ...engine, usage }
    },

    emptyMemory() {
      rmSync(dirname(memoryFile), { recursive: true, force: true })
      synced = false
    },
    sync() {
      if (!synced) rig.ours('sync', '--local')
      synced = true
    },
    /** Reads from our memory file. */
    query(sql, ...values) {
      const memory = new Sqlite(memoryFile, { readOnly: true })
      try {
        return memory.tuples(sql, ...values)
      } finally {
        memory.close()
      }
    },
    /** The words of a sample of the history's prompts and answers, the most frequent first. */
    vocabulary() {
      rig.sync()
      const sample = rig.query('SELECT steps FROM turn WHERE id % (SELECT max(id) / 1000 + 1 FROM turn) = 0').flat()
      const counts = new Map()
      for (const step of sample.flatMap((json) => JSON.parse(json))) {
        for (const word of step.text?.match(/\b[a-z]{3,20}\b/g) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1)
      }
      if (!counts.size) throw new Error('The store has no text to search for.')
      return [...counts.keys()].sort((one, other) => counts.get(other) - counts.get(one))
    },
  }
  return rig
}

/** Words from all along the vocabulary, spread as they are in text: the common ones come up most. */
export function sampleWords(vocabulary, amount) {
  const rank = (at) => Math.floor(vocabulary.length ** ((at * 0.618034) % 1)) - 1
  return Array.from({ length: amount }, (_, at) => vocabulary[rank(at)])
}
