import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { serveGraphiti, serveStranger } from '../support/fake-graphiti.ts'
import { expectText, openWindow, windowHome } from './window.ts'

test('first run: from what was found to a confirmed backfill, recall and start at login', async () => {
  const [graphiti, stranger] = await Promise.all([serveGraphiti(), serveStranger()])
  const home = await windowHome({ firstRunDone: false })
  home.session('blog', 'Drafts').turn('A private draft')
  home.session('shop', 'Deploy').turn('Deploy with DB_PASSWORD=hunter2hunter2', 'Deployed.')
  const { page, named, press, dialog, expectAccessible } = await openWindow(home)
  const step = page.getByRole('main')

  await expectText(step, /Projects\s+2\s+Sessions\s+2[^]*opencode\.db/)
  await expectAccessible('first-run-1')
  await press('Continue')

  await named('textbox', 'Graphiti address').fill('localhost')
  await press('Continue')
  await expectText(page.getByRole('alert'), 'Graphiti address must be an address')
  await named('textbox', 'Graphiti address').fill(stranger.url)
  await press('Test connection')
  await page.getByLabel('failed').waitFor()
  await named('textbox', 'Graphiti address').fill(graphiti.url)
  await press('Test connection')
  await page.getByLabel('ok', { exact: true }).first().waitFor()
  await expectAccessible('first-run-2')
  await press('Continue')

  await named('checkbox', /^shop/).check()
  await expectAccessible('first-run-3')
  await press('Continue')

  await expectText(step, 'user: Deploy with DB_PASSWORD=')
  expect(await step.innerText()).not.toContain('hunter2')
  expect(home.saved().projects ?? []).toEqual([])
  await expectAccessible('first-run-4')
  await press('Connect 1 project')

  await expectText(step, /Sessions\s+1\s+1 turn[^]*Cost/)
  await expectAccessible('first-run-5')
  expect(graphiti.received).toEqual([])
  // The rest of a double click on the last step's button starts nothing.
  await named('button', 'Start backfill').hover()
  await page.mouse.down({ clickCount: 2 })
  await page.mouse.up({ clickCount: 2 })
  await named('radio', '7 days').check()
  await press('Start backfill')

  await press('Connect to OpenCode…')
  await expectText(dialog, /^\+.*"mcp"/m)
  await expectAccessible('connect-recall')
  await press('Apply change')
  await named('button', 'Disconnect…').waitFor()
  const config = join(home.path, '.config/opencode')
  expect(readFileSync(join(config, readdirSync(config)[0]), 'utf8')).toContain('"mcp"')
  await named('switch', /Start at login/).click()
  await expect.poll(() => named('switch', /Start at login/).isChecked()).toBe(true)
  await expectAccessible('first-run-6')
  await named('switch', /Start at login/).click()
  await press('Finish')

  await expectText(named('region', 'Recent ingestions'), /Deploy[^]*confirmed/)
  expect(JSON.stringify(graphiti.received)).not.toContain('private draft')
})

test('with no history and no Graphiti, the keyboard alone gets through, and every screen says what comes next', async () => {
  const home = await windowHome({ firstRunDone: false })
  const { page, named, expectAccessible } = await openWindow(home)
  const keys = async (...pressed) => {
    for (const key of pressed) await page.keyboard.press(key)
  }
  await named('heading', 'Welcome to OpenCode Memory').waitFor()
  await keys('Tab', 'Tab', 'Enter')
  await named('heading', 'Where should memory go?').waitFor()
  await keys('Tab', 'ArrowLeft')
  await named('button', 'Test LLM').press('Enter')
  await expectText(page.getByRole('listitem'), '404')
  await expectAccessible('first-run-builtin')
  await named('radio', /^Run Graphiti/).focus()
  await keys('ArrowRight', 'ArrowRight', 'Enter')
  await named('button', 'Finish').press('Enter')

  const empty = [
    'Memory stays on this computer',
    'Nothing has been sent yet',
    'No sessions yet',
    'Facts need Graphiti',
    'No model calls in this period',
  ]
  await page.getByRole('navigation').waitFor()
  for (const [index, text] of empty.entries()) {
    await keys(`Control+${index + 1}`)
    await expectText(page.getByRole('main'), text)
    await expectAccessible(`empty-${index + 1}`)
  }
  expect(home.saved()).toMatchObject({ graphitiApi: 'none', firstRunDone: true })
})
