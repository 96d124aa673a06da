// Times the built window on an OpenCode store: xvfb-run -a node test/desktop/measure.ts STORE
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { _electron } from 'playwright-core'
import { APP_ENTRY, ELECTRON } from '../support/desktop.ts'
import { makeHome } from '../support/home.ts'

const home = makeHome({ OPENCODE_DB: resolve(process.argv[2]) })
mkdirSync(dirname(home.settingsFile), { recursive: true })
writeFileSync(home.settingsFile, JSON.stringify({ firstRunDone: true, graphitiApi: 'none' }))
const { DISPLAY, XAUTHORITY } = process.env
const app = await _electron.launch({
  executablePath: ELECTRON,
  args: ['--no-sandbox', '--disable-gpu', APP_ENTRY],
  env: { ...home.env, DISPLAY, XAUTHORITY },
})
let page = await app.firstWindow()
page.setDefaultTimeout(90_000)

function report(name, times) {
  const at = (share) => Math.round(times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1])
  console.log(`${name}: median ${at(0.5)} ms, p95 ${at(0.95)} ms, worst ${at(1)} ms (${times.length})`)
}

/** From the key or click that `act` makes, to the first frame with a new element that matches. */
async function untilShown(selector, act) {
  const timing = await page.evaluateHandle((wanted) => {
    const shown = () => [...document.querySelectorAll(wanted)].find((element) => element.checkVisibility())
    const before = shown()
    const timed = new Promise((done) => {
      const wait = (event) =>
        shown() && shown() !== before
          ? done(performance.now() - event.timeStamp)
          : requestAnimationFrame(() => wait(event))
      for (const type of ['keydown', 'click']) addEventListener(type, wait, { once: true, capture: true })
    })
    return { timed }
  }, selector)
  await act()
  return timing.evaluate(({ timed }) => timed)
}

/** The gaps between frames while a list is scrolled: for 300 frames, or until the history has been read. */
const frameGaps = (untilRead) =>
  page.evaluate(async (reading) => {
    const gaps = []
    const going = () => (reading ? document.querySelector('.nav-state').title.startsWith('Reading') : gaps.length < 300)
    for (let last = await new Promise<number>(requestAnimationFrame); going();) {
      document.querySelector('[role=listbox]')?.scrollBy(0, reading ? 20 : 400)
      const now = await new Promise<number>(requestAnimationFrame)
      gaps.push(now - last)
      last = now
    }
    return gaps
  }, untilRead)

const go = (screen) => page.getByRole('navigation').getByRole('link', { name: screen }).click()

try {
  await page.getByRole('progressbar', { name: 'Reading history' }).waitFor()
  report('History opened during the first sync', [await untilShown('[role=listbox]', () => go('History'))])
  report('Frames while scrolling during the first sync', await frameGaps(true))
  report('Frames while scrolling fast', await frameGaps(false))

  const titles = await page.locator('[role=option] > .clip').allInnerTexts()
  const keystrokes = []
  for (const title of titles.slice(0, 8)) {
    await page.getByRole('searchbox').fill('')
    await page.getByRole('listbox', { name: 'Sessions' }).waitFor()
    for (const key of title.toLowerCase().slice(0, 16)) {
      keystrokes.push(
        await untilShown('[aria-label="Search results"], .history-list .empty', () => page.keyboard.type(key)),
      )
    }
  }
  report('Keystroke to results', keystrokes)
  report('Click to transcript', [await untilShown('.turn', () => page.locator('[role=option]').first().click())])
  const contents = {
    Log: '.log, .page .empty:not(.loading)',
    Usage: '.figures, .page .empty:not(.loading)',
    Settings: '.field',
  }
  for (const [screen, content] of Object.entries(contents)) {
    report(`Click to ${screen}`, [await untilShown(content, () => go(screen))])
  }

  const openings = []
  for (let round = 0; round < 5; round++) {
    const window = await app.browserWindow(page)
    await window.evaluate((open) => new Promise((done) => open.once('closed', () => done(null)).close()))
    const opened = app.waitForEvent('window')
    const clicked = await app.evaluate(
      ({ app: self }) => [Date.now(), self.emit('second-instance', {}, [], '')][0] as number,
    )
    page = await opened
    await page.getByRole('heading', { name: 'Connected directories' }).waitFor()
    const painted = await page.evaluate(
      () =>
        new Promise<number>((done) =>
          new PerformanceObserver((list) => done(performance.timeOrigin + list.getEntries().at(-1).startTime)).observe({
            type: 'largest-contentful-paint',
            buffered: true,
          }),
        ),
    )
    openings.push(painted - clicked)
  }
  report('Opening the window, to its painted content', openings)
} finally {
  await app.close()
  home.remove()
}
