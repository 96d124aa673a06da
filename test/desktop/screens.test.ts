import { expect, test } from 'vitest'
import { serveGraphiti } from '../support/fake-graphiti.ts'
import { addDemoHistory } from './demo.ts'
import { expectText, openWindow, windowHome } from './window.ts'

test('every screen shows a working history, and axe finds nothing serious in either theme', async () => {
  const graphiti = await serveGraphiti()
  const home = await windowHome({ graphitiUrl: graphiti.url })
  addDemoHistory(home.session)
  const { page, named, press, go, resize, expectAccessible } = await openWindow(home)
  const main = page.getByRole('main')

  await expectText(main, '42 turns from 7 sessions')
  await press('Choose projects…')
  for (const name of [/^shop-api/, /^storefront/, /^infra/]) await named('checkbox', name).check()
  await press('Connect 3 projects')
  await press('Start backfill')
  await expectText(main, /Up to date[^]*24 confirmed/)
  await expectAccessible('overview')

  await go('Log')
  await expectText(main, 'Store prices in cents')
  await expectAccessible('log')

  await go('Memory')
  await named('searchbox', 'Search facts').fill('PriceService CartStore')
  await press('Search')
  await expectText(main, 'PriceService now hands whole cents to CartStore')
  await expectAccessible('memory')
  await named('link', 'Source: Store prices in cents').first().click()
  await expectText(main.locator('article[aria-current]'), /confirmed[^]*Totals are off by a cent/)
  await main.getByText('5 tool calls, 1 failed').first().click()
  await expectText(main.getByRole('article').first(), 'npm test -- checkout exit 1')
  await expectAccessible('history')

  await go('Usage')
  await expectText(named('table', 'Usage by model'), /homemade-7b.*unpriced/s)
  await expectText(main, 'The busiest hour is')
  await expectAccessible('usage', [
    [720, 480],
    [1280, 1000],
  ])
  await named('radio', 'Project').check()
  await expectText(named('table', 'Usage by project'), 'storefront')

  await page.evaluate(() => (location.hash = 'popover'))
  await resize(720, 480)
  await page.setViewportSize({ width: 360, height: 480 })
  await expectText(main, /Up to date[^]*shop-api[^]*Recent ingestions/)
  await expectAccessible('popover', [[360, 480]])
  await press(/^Store prices in cents/)
  await expectText(page.getByRole('dialog'), 'This sends 6 turns of Store prices in cents')
})

test('settings: a fixed value can be saved, a bad one is named, and a new destination offers a backfill', async () => {
  const [first, second] = await Promise.all([serveGraphiti(), serveGraphiti()])
  const home = await windowHome({ graphitiUrl: first.url })
  const session = home.session('shop', 'Prices')
  session.turn('Floats or cents?', 'Cents.')
  const { page, named, press, go, dialog, expectAccessible } = await openWindow(home, {
    env: { GRAPHITI_HOLD_SECONDS: '5' },
  })
  await named('textbox', 'Folder to connect').fill(session.directory)
  await press('Add')
  await press('Not now')

  await go('Settings')
  const sent = named('region', 'What is sent')
  await expectText(sent, 'Set by GRAPHITI_HOLD_SECONDS')
  expect(await named('textbox', 'Hold the newest turn (seconds)').isEditable()).toBe(false)
  await sent.getByRole('button', { name: 'Save for starts at login' }).click()
  await expectText(sent, 'and saved')
  expect(home.saved().holdSeconds).toBe(5)

  await press('Add another server')
  await named('textbox', 'Address of server 2').fill(home.env.OPENAI_BASE_URL)
  await press('Test OpenCode')
  await named('region', 'OpenCode').getByLabel('failed').waitFor()
  await expectAccessible('settings-opencode')
  await press('Remove server 2')

  await press('Run checks')
  await expectText(named('region', 'Doctor'), first.url)
  await named('textbox', 'Daily cap (LLM tokens)').fill('lots')
  await press('Save')
  await expectText(page.getByRole('alert'), 'Daily cap (LLM tokens) must be a whole number')
  await expectAccessible('settings', [
    [720, 480],
    [1280, 1000],
  ])

  await named('textbox', 'Daily cap (LLM tokens)').fill('2,500,000')
  await named('textbox', 'Graphiti address').fill(` ${second.url}/ `)
  await go('Overview')
  await go('Settings')
  await press('Save')
  await expectText(dialog, /new destination[^]*1 turn/)
  expect(home.saved()).toMatchObject({ dailyTokens: 2_500_000, graphitiUrl: second.url })
  expect(second.received).toEqual([])
  await press('Start backfill')
  await expect.poll(() => second.received.length).toBe(1)
  expect(first.received).toEqual([])
})
