import { expect, test } from 'vitest'
import { serve } from '../support/fake-graphiti.ts'
import { expectText, openWindow, windowHome } from './window.ts'

test('a transcript full of HTML, scripts, remote images and javascript: links is text, and causes no request', async () => {
  const trap = await serve(() => ({ body: '' }))
  const hostile = [
    `<script>document.title = 'ran'; fetch('${trap.url}/script')</script>`,
    `<img src="${trap.url}/img" onerror="document.title = 'ran'">`,
    `<iframe src="${trap.url}/frame"></iframe>`,
    `<link rel="stylesheet" href="${trap.url}/style">`,
    `<meta http-equiv="refresh" content="0;url=${trap.url}/refresh">`,
  ]
  const markdown = `![logo](${trap.url}/logo.png) [click me](javascript:document.title='ran') <${trap.url}/auto>`
  const text = [...hostile, markdown].join('\n\n')
  const home = await windowHome({ graphitiApi: 'none' })
  const session = home.session('shop', hostile[1])
  session.turn(text, text, { tools: [{ tool: 'bash', input: { command: hostile[2] } }] })
  session.turn('>'.repeat(5000), 'log line\n'.repeat(50_000))
  const { page, named, go, expectAccessible } = await openWindow(home)
  const requests: string[] = []
  page.on('request', (request) => request.url().startsWith('app:') || requests.push(request.url()))

  await go('History')
  await named('searchbox', 'Search all sessions').fill('iframe')
  await named('listbox', 'Search results').getByRole('option').first().click()
  const transcript = named('region', 'Transcript')
  await transcript.getByText('1 tool call').click()
  for (const line of hostile) await expectText(transcript, line)
  await expectText(transcript, `[image: logo, ${trap.url}/logo.png] click me (javascript:document.title='ran')`)
  await transcript.getByText('click me').first().click()
  await expectText(transcript, /Show more \([\d,]+ characters left\)/)
  await expectAccessible('hostile')

  expect(await page.locator('main :is(script, img, iframe, link, meta), .turn a').count()).toBe(0)
  expect(await page.title()).toBe('OpenCode Memory')
  expect([...requests, ...trap.requests]).toEqual([])
})

test('a long history is drawn a screenful at a time; a hit opens its turn, to be previewed, resumed or forgotten', async () => {
  const home = await windowHome({ graphitiApi: 'none' })
  home.store.db.transaction(() => {
    for (let number = 1; number <= 700; number++)
      home.session('shop', `Session ${number}`, { time: number }).turn('Hello', 'Hi.', { time: number * 10 })
  })
  const long = home.session('shop', 'The long one')
  for (let number = 1; number <= 60; number++)
    long.turn(`Question ${number}`, number === 40 ? 'Use **zeppelin** caching.' : 'No.')
  const { app, page, named, press, choose, go, dialog, expectAccessible } = await openWindow(home)
  const transcript = named('region', 'Transcript')

  await go('History')
  const sessions = named('listbox', 'Sessions')
  await expect.poll(() => sessions.getByRole('option').first().getAttribute('aria-setsize')).toBe('701')
  await sessions.press('End')
  await expectText(sessions.getByRole('option').last(), /^Session 1\n/)
  expect(await sessions.getByRole('option').count()).toBeLessThan(30)
  await go('Overview')
  await go('History')
  const top = async (locator) => (await locator.boundingBox()).y
  await expect
    .poll(async () => (await top(sessions.getByRole('option').last())) - (await top(sessions)))
    .toBeLessThan(800)
  await sessions.press('ArrowUp')
  await expectText(transcript.getByRole('heading'), /^Session 2$/)

  await page.keyboard.press('Control+f')
  await page.keyboard.insertText('question')
  // Perhaps before the results have come.
  await page.keyboard.press('ArrowDown')
  const hits = named('listbox', 'Search results')
  await expect.poll(() => hits.getByRole('option').first().getAttribute('aria-setsize')).toBe('24')
  await page.keyboard.press('ArrowDown')
  await expect.poll(() => hits.getByRole('option', { selected: true }).getAttribute('aria-posinset')).toBe('1')
  await hits.evaluate((list) => list.scrollBy(0, 500))
  await expect.poll(() => hits.getByRole('option').first().getAttribute('aria-setsize')).toBe('60')
  await page.keyboard.press('Control+f')
  await page.keyboard.insertText('zeppel')
  await expectText(page.locator('mark'), 'zeppel')
  await page.keyboard.press('ArrowDown')
  await page.keyboard.press('Enter')
  await expectText(transcript.locator('[aria-current] strong'), 'zeppelin')
  expect(await transcript.getByRole('article').count()).toBeLessThan(60)
  long.turn('A live question')
  await expectText(transcript, /Skip to the end|A live question/)
  await transcript.getByRole('article').last().scrollIntoViewIfNeeded()
  await expectText(transcript, 'A live question')

  await press('Copy resume command')
  await expect.poll(() => app.evaluate(({ clipboard }) => clipboard.readText())).toContain(long.id)
  await choose('More for this session', 'Preview what is sent')
  await expectText(dialog, 'user: Question 1')
  await expectAccessible('preview')
  await press('Close')
  await choose('More for this session', 'Forget…')
  await expectText(dialog, '61 turns')
  await expectAccessible('forget')
  await press('Forget')
  await expectText(page.getByRole('main'), 'Nothing found')
})
