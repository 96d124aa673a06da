import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { statSync } from 'node:fs'
import { cpus } from 'node:os'
import { resolve } from 'node:path'
import { setInterval as every } from 'node:timers/promises'
import { promisify } from 'node:util'
import { Command, Option } from 'commander'
import { parseCount } from '../../main/cli/arguments.ts'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { makeLedger, seeded } from '../stress/ledger.ts'
import { makeHome } from '../support/home.ts'
import { makeStore } from '../support/store.ts'
import { percentile } from './figures.ts'
import { flappingGraphiti } from './soak-graphiti.ts'

const options = new Command('node test/bench/soak.ts')
  .description(
    'Runs watch on a turn a second and a flapping Graphiti. Fails if a turn is lost or doubled, or on a leak.',
  )
  .option('--minutes <n>', 'how long', parseCount, 30)
  .option('--cli <path>', 'the built command line', 'out/main/cli.js')
  .addOption(new Option('--kind <kind>', 'the kind of Graphiti').choices(['rest', 'mcp']).default('rest'))
  .option('--seed <n>', 'decides the turns and the faults', parseCount, 1)
  .parse()
  .opts()

const SAMPLES = 30
const PROJECTS = ['shop', 'blog', 'tools'].map((name) => `/home/dev/code/${name}`)
/** How much the last third of the run may exceed the middle third. The first is for warming up. */
const ALLOWED_GROWTH = { 'RSS MB': 15, 'heap MB': 2, files: 3, handles: 3, 'WAL kB': 1000 }
/** The heap is measured after a collection, so that only what is kept counts. */
const PROBE = `data:text/javascript,${encodeURIComponent(`
  import { readdirSync } from 'node:fs'
  import { isMainThread } from 'node:worker_threads'
  if (isMainThread) process.on('message', () => {
    const rss = process.memoryUsage.rss()
    gc()
    const { user, system } = process.cpuUsage()
    process.send({
      'RSS MB': rss / 1e6,
      'heap MB': process.memoryUsage().heapUsed / 1e6,
      files: process.platform === 'win32' ? 0 : readdirSync('/dev/fd').length,
      handles: process.getActiveResourcesInfo().length,
      'CPU s': (user + system) / 1e6,
    })
  }).channel.unref()`)}`

const graphiti = await flappingGraphiti(options.kind, seeded(`faults ${options.seed}`))
const home = makeHome({ GRAPHITI_API_URL: graphiti.url, GRAPHITI_CONFIRM_SECONDS: '5', GRAPHITI_DAILY_TOKENS: 'none' })
const store = makeStore(home)
const ledger = makeLedger()
const cli = resolve(options.cli)
const engine = spawn(process.execPath, ['--expose-gc', '--import', PROBE, cli, 'watch', '--all'], {
  env: home.env,
  stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
})
const stacks = []
engine.stderr.setEncoding('utf8').on('data', (text) => /^\s+at /m.test(text) && stacks.push(text))
engine.on('exit', (code, signal) => {
  console.error(`The engine ended by itself (${signal ?? code}).\n${stacks.join('')}`)
  process.exit(1)
})
process.once('SIGINT', () => process.exit(130)).once('SIGTERM', () => process.exit(143))
process.once('exit', () => {
  engine.kill('SIGKILL')
  store.close()
  home.remove()
})

function counts() {
  const memory = new Sqlite(home.memoryFile, { readOnly: true })
  const row = memory.get<object>('SELECT (SELECT count(*) FROM outbox) waiting, (SELECT count(*) FROM log) "log rows"')
  memory.close()
  return row
}

async function writeTurns(signal) {
  const { below, pick } = seeded(`turns ${options.seed}`)
  const sessions = PROJECTS.map((directory) => store.session({ directory }))
  for await (const _ of every(1000)) {
    if (signal.aborted) return
    const at = below(sessions.length)
    const event = below(100)
    if (event < 4) sessions[at] = store.session({ directory: pick(PROJECTS) })
    else if (event < 5) sessions[at] = sessions[at].fork()
    else if (event < 7) sessions[at].rename(`Turn ${ledger.turns}`)
    ledger.turn(sessions[at])
  }
}

async function takeSamples() {
  const samples = []
  const kilobytes = (path) => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) / 1000
  for await (const _ of every((options.minutes * 60_000) / SAMPLES)) {
    engine.send('sample')
    const sample = {
      minute: (options.minutes * (samples.length + 1)) / SAMPLES,
      turns: ledger.turns,
      ...(await once(engine, 'message'))[0],
      ...counts(),
      'file kB': kilobytes(home.memoryFile),
      'WAL kB': kilobytes(`${home.memoryFile}-wal`),
    }
    const line = (cells) => console.log(cells.map((cell) => String(cell).padStart(9)).join(''))
    if (!samples.length) line(Object.keys(sample))
    line(Object.values<number>(sample).map((value) => Number(value.toFixed(1))))
    if (samples.push(sample) === SAMPLES) return samples
  }
}

console.log(`${options.kind}, seed ${options.seed}, ${cpus().length} x ${cpus()[0].model}, Node ${process.version}`)
const over = new AbortController()
const [samples, faults] = await Promise.all([
  takeSamples().finally(() => over.abort()),
  graphiti.flap(over.signal),
  writeTurns(over.signal),
])

// With Graphiti well again, the queue has to empty with no help from a retry.
const synced = await promisify(execFile)(process.execPath, [cli, 'sync', '--all', '--timeout', '600'], {
  env: home.env,
})
  .then(({ stdout }) => console.log(stdout.trim()))
  .catch(({ stdout, stderr }) => `sync failed: ${stdout}${stderr}`)
const { lost, doubled } = ledger.audit(graphiti.fake.stored())
const third = (name, from) =>
  percentile(
    samples.slice(from, from + SAMPLES / 3).map((sample) => sample[name]),
    0.5,
  )
const failures = [
  synced,
  lost.length && `Lost: ${lost.join(' ')}`,
  doubled.length && `Doubled: ${doubled.join(' ')}`,
  ...stacks,
  ...Object.entries(ALLOWED_GROWTH).map(([name, allowed]) => {
    const [middle, last] = [third(name, SAMPLES / 3), third(name, (SAMPLES * 2) / 3)]
    console.log(`${name}: median ${middle.toFixed(1)} in the middle third, ${last.toFixed(1)} in the last`)
    return last - middle > allowed && `${name} keeps growing.`
  }),
].filter(Boolean)

console.log(`${ledger.turns} turns through ${faults} faults: ${lost.length} lost, ${doubled.length} doubled.`)
for (const failure of failures) console.error(failure)
await graphiti.stop()
process.exit(failures.length ? 1 : 0)
