// The idle tray beside an empty Electron tray app, on Linux: xvfb-run -a node test/desktop/measure-idle.ts STORE [SECONDS]
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { megabytes, percent } from '../bench/figures.ts'
import { APP_ENTRY, ELECTRON } from '../support/desktop.ts'
import { makeHome } from '../support/home.ts'

/** V8 tidies its heaps once, within a minute of a start. */
const SETTLE_MS = 60_000
const EMPTY_APP = `
  const { app, Menu, nativeImage, Tray } = require('electron')
  app.whenReady().then(() => {
    globalThis.tray = new Tray(nativeImage.createFromBitmap(Buffer.alloc(48 * 48 * 4, 255), { width: 48, height: 48 }))
    tray.setContextMenu(Menu.buildFromTemplate([{ role: 'quit' }]))
  })`

const [store, seconds = '60'] = process.argv.slice(2)
const home = makeHome({ OPENCODE_DB: resolve(store) })
const { DISPLAY, XAUTHORITY } = process.env

/** Proportional set size in bytes, and processor time in milliseconds, of every process of a session. */
function usageOf(session) {
  const pids = execFileSync('ps', ['-o', 'pid=', '--sid', String(session)], { encoding: 'utf8' }).match(/\d+/g)
  const usage = { pss: 0, cpu: 0, at: performance.now() }
  for (const pid of pids) {
    usage.pss += 1024 * Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1])
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      usage.cpu += parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1e6
    }
  }
  return usage
}

/** One app at a time, since two would share Electron's pages and each be charged half. */
async function idle(name, entry) {
  const child = spawn(ELECTRON, ['--no-sandbox', '--disable-gpu', entry, '--hidden'], {
    env: { ...home.env, DISPLAY, XAUTHORITY },
    stdio: 'ignore',
    detached: true,
  })
  const exited = once(child, 'exit')
  try {
    await sleep(SETTLE_MS)
    const before = usageOf(child.pid)
    await sleep(Number(seconds) * 1000)
    const { pss, cpu, at } = usageOf(child.pid)
    console.log(`${name}: ${megabytes(pss)} PSS, ${percent((cpu - before.cpu) / (at - before.at))} of a core`)
    return pss
  } finally {
    child.kill()
    await exited
  }
}

try {
  mkdirSync(dirname(home.settingsFile), { recursive: true })
  writeFileSync(home.settingsFile, JSON.stringify({ firstRunDone: true, graphitiApi: 'none' }))
  writeFileSync(join(home.path, 'empty.cjs'), EMPTY_APP)
  execFileSync(process.execPath, [join(dirname(APP_ENTRY), 'cli.js'), 'sync', '--local'], {
    env: home.env,
    stdio: 'ignore',
  })
  const empty = await idle('An empty tray app', join(home.path, 'empty.cjs'))
  const ours = await idle('OpenCode Memory', APP_ENTRY)
  console.log(`Memory: ${(ours / empty).toFixed(2)}x the empty app`)
} finally {
  home.remove()
}
