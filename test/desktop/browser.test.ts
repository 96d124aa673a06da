import { expect, test } from 'vitest'
import { startCli } from '../support/cli.ts'
import { launchApp } from '../support/desktop.ts'
import { expectText, windowHome } from './window.ts'

test('in a browser the window updates live, offers nothing of the desktop, and says when the engine is gone', async () => {
  const home = await windowHome({ graphitiApi: 'none' })
  const watch = startCli(home, ['watch', '--ui'])
  const address = () => /http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]+/.exec(watch.output.stdout + watch.output.stderr)?.[0]
  await expect.poll(address).toBeDefined()

  // A window with no preload script and a session of its own is a plain browser.
  const { app } = await launchApp(await windowHome({ graphitiApi: 'none' }))
  await app.firstWindow()
  const [page] = await Promise.all([
    app.waitForEvent('window'),
    app.evaluate(
      ({ BrowserWindow }, url) => new BrowserWindow({ webPreferences: { partition: 'browser' } }).loadURL(url),
      address(),
    ),
  ])
  const main = page.getByRole('main')
  await expectText(main, 'Memory stays on this computer')
  home.session('shop', 'Prices').turn('Floats or cents?', 'Cents.')
  await expectText(main, '1 turn from 1 session')
  expect(await main.innerText()).not.toContain('Browse')

  await page.getByRole('link', { name: 'Settings' }).click()
  await expectText(main, 'Keep the log for')
  expect(await main.innerText()).not.toContain('Start at login')

  await watch.stop()
  await expectText(page.getByRole('alert'), 'does not answer')
  await page.getByRole('link', { name: 'Usage' }).click()
  await expectText(main, 'This screen could not be loaded')
})
