import { statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { indexingNote } from '../../main/memory/notes.ts'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { atMost, duration, megabytes, percent, percentile } from './figures.ts'
import { sampleWords } from './rig.ts'
import { newSession } from './store.ts'

/** Node tidies its heap for some seconds after a start. */
const SETTLE_MS = 20_000
const WRITES_A_SECOND = 50

async function withEngine(rig, options, measure) {
  const engine = await rig.watch(options)
  try {
    return await measure(engine)
  } finally {
    await engine.stop()
  }
}

/** The share of one core that a process used between two readings. */
function coreShare(before, after) {
  const microseconds = (usage) => usage.userCPUTime + usage.systemCPUTime
  return (microseconds(after) - microseconds(before)) / 1000 / (after.at - before.at)
}

export function idle(rig) {
  rig.sync()
  const written = () =>
    ['', '-wal'].map((suffix) => statSync(rig.memoryFile + suffix, { throwIfNoEntry: false })?.mtimeMs).join()
  return withEngine(rig, {}, async (engine) => {
    await sleep(SETTLE_MS)
    const [before, files] = [await engine.usage(), written()]
    await sleep(rig.seconds * 1000)
    const after = await engine.usage()
    const writes = Math.max(after.fsWrite - before.fsWrite, Number(written() !== files))
    return [
      atMost('Idle, share of a core', coreShare(before, after), 0.001, percent),
      { what: 'Idle, blocks written', ours: String(writes), target: '0', met: writes === 0 },
      atMost('Idle, memory without a window', after.rss, 100e6, megabytes),
    ]
  })
}

export function streaming(rig) {
  rig.sync()
  return withEngine(rig, {}, async (engine) => {
    const session = newSession(rig.store)
    const write = session.stream()
    let writes = 0
    const timer = setInterval(() => write('Some more words. '.repeat(++writes % 500)), 1000 / WRITES_A_SECOND)
    await sleep(SETTLE_MS / 4)
    const before = await engine.usage()
    await sleep(rig.seconds * 1000)
    const after = await engine.usage()
    clearInterval(timer)
    session.close()
    return [atMost(`${WRITES_A_SECOND} writes a second, share of a core`, coreShare(before, after), 0.03, percent)]
  })
}

/** The times of a writer's commits, 200 a second for some seconds. */
async function timeCommits(rig) {
  const session = newSession(rig.store)
  const times = []
  while (times.length < 600) {
    const started = performance.now()
    session.addTurn('An answer. '.repeat(100))
    times.push(performance.now() - started)
    await sleep(5)
  }
  session.close()
  return times
}

/** Whether our reading slows OpenCode's writing. A first sync is the most that we ever read. */
export async function writer(rig) {
  const alone = await timeCommits(rig)
  rig.emptyMemory()
  const beside = await withEngine(rig, {}, () => timeCommits(rig))
  rig.emptyMemory()
  return [0.5, 0.99].map((share) => ({
    what: `A commit to the store during a first sync, p${share * 100}`,
    ours: duration(percentile(beside, share)),
    against: `without us ${duration(percentile(alone, share))}`,
  }))
}

let needles = 0

/** Milliseconds from the commit of a turn until the index has it. */
async function timeTurn(session, memory) {
  const needle = `benchneedle${++needles}x`
  session.addTurn(`The answer is ${needle}.`)
  const written = performance.now()
  while (!memory.value('SELECT 1 FROM turn_search WHERE turn_search MATCH ?', needle)) {
    if (performance.now() - written > 120_000) throw new Error('A turn did not become searchable in two minutes.')
    await sleep(4)
  }
  return performance.now() - written
}

/** Times turns for as long as `goOn` says, at uneven intervals so that they do not fall in step with a poll. */
function timeTurns(rig, session, what, goOn) {
  return withEngine(rig, {}, async () => {
    const memory = new Sqlite(rig.memoryFile, { readOnly: true })
    const times = []
    do {
      await sleep(100 + ((times.length * 137) % 400))
      times.push(await timeTurn(session, memory))
    } while (goOn(times.length, memory))
    memory.close()
    const row = atMost(`Written to searchable at p95, ${what}`, percentile(times, 0.95), 250, duration)
    return { ...row, against: `median ${duration(percentile(times, 0.5))} of ${times.length} turns` }
  })
}

export async function latency(rig) {
  const [short, long] = [newSession(rig.store), newSession(rig.store)]
  for (let turn = 1000; turn > 0; turn--) long.addTurn('An earlier answer. '.repeat(40), Date.now() - turn * 1000)
  rig.sync()
  rig.ours('sync', '--local')
  const enough = (done) => done < rig.runs * 14
  const results = [
    await timeTurns(rig, short, 'a new session', enough),
    await timeTurns(rig, long, '2,000 messages', enough),
  ]
  rig.emptyMemory()
  results.push(await timeTurns(rig, short, 'during a first sync', (_, memory) => indexingNote.read(memory)))
  rig.emptyMemory()
  for (const session of [short, long]) session.close()
  return results
}

/** Types pairs of words into the window's search, a letter at a time, over the API that a browser uses. */
export function keystroke(rig) {
  const words = sampleWords(rig.vocabulary(), rig.runs * 20)
  return withEngine(rig, { ui: true }, async (engine) => {
    const address = new URL(engine.match)
    const headers = { authorization: `Bearer ${address.searchParams.get('token')}`, 'content-type': 'application/json' }
    const times = { all: [], short: [] }
    for (let at = 0; at < words.length; at += 2) {
      const query = `${words[at]} ${words[at + 1]}`
      for (let length = 1; length <= query.length; length++) {
        const body = JSON.stringify({ query: query.slice(0, length), limit: 50 })
        const started = performance.now()
        const reply = await (await fetch(new URL('/api/search', address), { method: 'POST', headers, body })).json()
        if (reply.error) throw new Error(reply.error)
        for (const kind of length < 3 ? ['all', 'short'] : ['all']) times[kind].push(performance.now() - started)
      }
    }
    return [
      atMost('A keystroke in search at p95', percentile(times.all, 0.95), 50, duration),
      atMost('The first two keystrokes at p95', percentile(times.short, 0.95), 50, duration),
    ]
  })
}
