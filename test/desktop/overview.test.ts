import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { serveGraphiti } from '../support/fake-graphiti.ts'
import { expectText, openWindow, windowHome } from './window.ts'

test('add a folder, see a turn confirmed, pause, reingest and read the log', async () => {
  const graphiti = await serveGraphiti()
  const home = await windowHome({ graphitiUrl: graphiti.url })
  const session = home.session('shop', '=Prices, "in cents"')
  const { app, page, named, press, choose, go, dialog, expectAccessible } = await openWindow(home)
  const sent = (text) => graphiti.received.filter(({ body }) => body.includes(text)).length
  const directories = named('region', 'Connected directories')
  const recent = named('region', 'Recent ingestions')

  await named('textbox', 'Folder to connect').fill('~/code/shpo')
  await press('Add')
  await expectText(page.getByRole('alert'), 'shpo')
  await named('textbox', 'Folder to connect').fill('~/code/shop/')
  await page.keyboard.press('Enter')
  await expectText(directories, 'Nothing sent yet')

  session.turn('Floats or cents?', 'Cents.')
  await expectText(recent, /Prices[^]*confirmed/)
  expect(sent('Floats or cents?')).toBe(1)

  await choose('Pause', 'Until resumed')
  await expectText(page.getByRole('status'), 'Paused.')
  session.turn('And the currency?', 'Euro.')
  await expectText(page.getByRole('status'), 'Paused. 1 turn waiting.')
  expect(sent('And the currency?')).toBe(0)
  await press('Resume')
  await expectText(directories, '2 confirmed')

  await recent.getByRole('button').click()
  await expectText(dialog, 'This sends 2 turns')
  await expectAccessible('reingest')
  expect(sent('Floats or cents?')).toBe(1)
  await press('Reingest')
  await expect.poll(() => sent('Floats or cents?')).toBe(2)

  await go('Log')
  const rows = named('table', 'Ingestion log').locator('tbody tr')
  await expectText(rows, session.id)
  await named('combobox', 'Status').selectOption('confirmed')
  await expect.poll(() => rows.locator('.badge').allInnerTexts()).toEqual(['confirmed', 'confirmed', 'confirmed'])

  const file = join(home.path, 'log.csv')
  const saved = app.evaluate(
    ({ session: { defaultSession } }, path) =>
      new Promise((done) =>
        defaultSession.once(
          'will-download',
          (_, item) => (item.setSavePath(path), item.once('done', () => done(null))),
        ),
      ),
    file,
  )
  await choose('Export', 'As CSV')
  await saved
  const lines = readFileSync(file, 'utf8').trim().split('\n')
  expect(lines).toHaveLength(4)
  expect(lines[1]).toContain(`${session.id},"'=Prices, ""in cents"""`)

  await named('searchbox', 'Filter the log').fill('no such cause')
  await press('Clear filters')
  await named('link', 'Show every attempt of this episode').last().click()
  await expect.poll(() => rows.locator('.badge').allInnerTexts()).toEqual(['confirmed', 'sent'])
})

test('a dropped parent folder asks which projects; a backfill is estimated, followed and cancelled', async () => {
  const graphiti = await serveGraphiti({ jobMs: null })
  const home = await windowHome({ graphitiUrl: graphiti.url })
  for (let day = 1; day <= 30; day++) {
    const time = Date.UTC(2026, 2, day, 12)
    home.session('shop', `Day ${day}`, { time }).turn(`Work of day ${day}`, 'Done.', { time })
  }
  home.session('blog', 'Drafts').turn('A private draft')
  const { app, page, named, press, choose, dialog, expectAccessible } = await openWindow(home)
  const directories = named('region', 'Connected directories')
  await expectText(directories, 'OpenCode knows 2 projects')

  const browser = await page.context().newCDPSession(page)
  const drag = { x: 400, y: 300, data: { items: [], files: [join(home.path, 'code')], dragOperationsMask: 1 } }
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await browser.send('Input.dispatchDragEvent', { type, ...drag })
  await named('checkbox', /^shop/).check()
  await expectAccessible('choose-projects')
  await press('Connect 1 project')

  await expectText(dialog, '30 turns')
  await named('radio', 'Dates').check()
  await page.getByLabel('First day').fill('2026-03-06')
  await page.getByLabel('Last day').fill('2026-03-25')
  await expectText(dialog, '20 turns')
  await expectAccessible('backfill')
  expect(graphiti.received).toEqual([])
  await press('Start backfill')
  await expect.poll(() => graphiti.step()).toBe(true)
  await expectText(named('region', 'Backfill'), '1 of 20 turns')
  expect(graphiti.received[0].body).toContain('Work of day 6')
  await press('Pause sending')
  await expectText(page.getByRole('status'), 'Paused.')
  await expectAccessible('backfill-progress')
  await press('Cancel backfill')
  await expect.poll(() => directories.innerText()).not.toContain('queued')

  await press('More for shop')
  await expectAccessible('menu')
  await named('menuitem', 'Change group…').click()
  await named('textbox', 'Group').fill('my shop')
  await press('Save')
  await expectText(dialog.getByRole('alert'), 'letters, digits')
  await expectAccessible('group')
  await named('textbox', 'Group').fill('team_shop')
  await press('Save')
  await press('Not now')
  await expectText(directories, 'team_shop')

  await app.evaluate(
    ({ dialog: native }, path) => {
      native.showOpenDialog = async () => ({ canceled: false, filePaths: [path] })
    },
    join(home.path, 'code/blog'),
  )
  await press('Browse…')
  await press('Not now')
  await press('Pause blog')
  await named('button', 'Resume blog').waitFor()
  await choose('More for blog', 'Exclude…')
  await press('Exclude')
  await choose('More for shop', 'Remove')
  await expectText(directories, 'Nothing leaves this computer')
  expect(home.saved().projects.filter(({ excluded }) => excluded)).toMatchObject([
    { directory: join(home.path, 'code/blog') },
  ])
  expect(JSON.stringify(graphiti.received)).not.toContain('private draft')
})

test('a problem comes with its remedy and button, and a moved folder is repaired and put back', async () => {
  const graphiti = await serveGraphiti()
  const home = await windowHome({ graphitiUrl: graphiti.url })
  const session = home.session('shop', 'Prices')
  const gone = home.store.session({ directory: join(home.path, 'code/old-blog'), title: 'Drafts', project: 'global' })
  gone.turn('Write a post')
  const moved = home.session('blog', 'Newer drafts', { project: 'global' })
  const folderOf = ({ id }) => home.store.db.value('SELECT directory FROM session WHERE id = ?', id)
  const { page, named, press, dialog, expectAccessible } = await openWindow(home)

  await named('textbox', 'Folder to connect').fill(session.directory)
  await press('Add')
  await named('button', 'Pause shop').waitFor()
  await graphiti.stop()
  session.turn('Floats or cents?', 'Cents.')
  await named('button', 'Retry now').waitFor()
  await expectAccessible('offline')

  await press('Repair…')
  await press('Fill in')
  await named('textbox', 'New folder').fill(moved.directory)
  await expectAccessible('repair')
  await press('Preview')
  await expectText(dialog, /Move 1 session\?[^]*Drafts/)
  await expectAccessible('repair-preview')
  expect(folderOf(gone)).toBe(gone.directory)
  await press('Move 1 session')
  await expectText(dialog, 'Moved 1 session')
  expect(folderOf(gone)).toBe(moved.directory)
  await press('Undo…')
  await press('Move 1 session back')
  await expectText(dialog, 'Repair undone')
  expect(folderOf(gone)).toBe(gone.directory)
  await page.keyboard.press('Escape')

  await graphiti.start()
  await expectText(named('region', 'Recent ingestions'), 'confirmed')
  expect(await named('button', 'Retry now').count()).toBe(0)
})
