import { existsSync } from 'node:fs'
import { cpus, loadavg, totalmem } from 'node:os'
import { resolve } from 'node:path'
import { Command, Option } from 'commander'
import { parseCount } from '../../main/cli/arguments.ts'
import { table } from '../../main/cli/table.ts'
import { fileSize, firstSync, peakMemory, search, status, usage } from './commands.ts'
import { idle, keystroke, latency, streaming, writer } from './live.ts'
import { recall } from './recall.ts'
import { makeRig } from './rig.ts'
import { sent } from './sent.ts'

const ROWS = {
  sync: firstSync,
  memory: peakMemory,
  size: fileSize,
  search,
  usage,
  status,
  keystroke,
  recall,
  idle,
  sent,
  // These add turns to the working copy, so they come last.
  streaming,
  latency,
  writer,
}

const options = new Command('npm run bench --')
  .description('Times the built command line, and the peers on PATH, on a working copy of an OpenCode store.')
  .requiredOption('--db <file>', 'the store; it is only read')
  .option('--cli <path>', 'the built command line', 'out/main/cli.js')
  .option('--only <rows...>', `some of: ${Object.keys(ROWS).join(', ')}`)
  .option('--runs <n>', 'first syncs to take the median of; short commands run five times as often', parseCount, 3)
  .addOption(
    new Option('--seconds <n>', 'how long to watch an idle or streaming engine').argParser(parseCount).default(30),
  )
  .option('--no-peers', 'time only ourselves')
  .option('--json', 'print JSON')
  .parse()
  .opts()

function refuse(message) {
  console.error(message)
  process.exit(2)
}
const picked = options.only?.flatMap((names) => names.split(',')) ?? Object.keys(ROWS)
for (const name of picked) if (!Object.hasOwn(ROWS, name)) refuse(`There is no row named ${name}. See --help.`)
for (const path of [options.db, options.cli]) if (!existsSync(path)) refuse(`${path} does not exist.`)
if (!options.runs || !options.seconds) refuse('--runs and --seconds must be above 0.')

const machine = `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}, load ${loadavg()[0].toFixed(1)}`
console.error(`${machine}\nCopying the conversations of ${options.db}`)
const rig = await makeRig({ ...options, db: resolve(options.db), cli: resolve(options.cli) })

const results = []
for (const [row, measure] of Object.entries(ROWS).filter(([name]) => picked.includes(name))) {
  console.error(`Measuring: ${row}`)
  try {
    results.push(...(await measure(rig)).map((result) => ({ row, ...result })))
  } catch (error) {
    console.error(`${row} failed: ${error.stack}`)
    process.exitCode = 1
  }
}

const columns = ['what', 'ours', 'against', 'ratio', 'target'].map((key) => ({
  title: key[0].toUpperCase() + key.slice(1),
  value: (result) => result[key] ?? '',
}))
const verdict = { title: '', value: ({ met }) => (met === undefined ? '' : met ? 'met' : 'MISSED') }
console.log(options.json ? JSON.stringify({ machine, results }, null, 2) : table([...columns, verdict], results))
