import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { AxeBuilder } from '@axe-core/playwright'
import { expect, onTestFinished } from 'vitest'
import { openApp } from '../support/desktop.ts'
import { serve } from '../support/fake-graphiti.ts'
import { testHome } from '../support/home.ts'
import { testStore } from '../support/store.ts'

/** A home whose Graphiti address is a saved setting, so that the window can change it. */
export async function windowHome(settings = {}) {
  const nothing = await serve(() => ({ status: 404, body: '' }))
  const home = testHome({ GRAPHITI_API_URL: undefined, OPENAI_BASE_URL: nothing.url })
  mkdirSync(dirname(home.settingsFile), { recursive: true })
  writeFileSync(home.settingsFile, JSON.stringify({ firstRunDone: true, graphitiUrl: nothing.url, ...settings }))
  const store = testStore(home)
  return {
    ...home,
    store,
    saved: () => JSON.parse(readFileSync(home.settingsFile, 'utf8')),
    /** A session in a folder of its own under ~/code. */
    session: (name, title, options = {}) => {
      const directory = join(home.path, 'code', name)
      mkdirSync(directory, { recursive: true })
      return store.session({ directory, title, ...options })
    },
  }
}

/** The app's window, and the few things that a user does in it. An uncaught error or a blocked request fails the test. */
export async function openWindow(home, options = {}) {
  const opened = await openApp(home, options)
  const { page, resize } = opened
  page.setDefaultTimeout(20_000)
  const errors: string[] = []
  page.on('pageerror', (error) => errors.push(error.message))
  page.on(
    'console',
    (message) => /Content Security Policy|Failed to load/.test(message.text()) && errors.push(message.text()),
  )
  onTestFinished(() => expect(errors).toEqual([]))

  const named = (role, name) => page.getByRole(role, { name, exact: typeof name === 'string' })
  const press = (name) => named('button', name).click()
  return {
    ...opened,
    named,
    press,
    dialog: page.getByRole('dialog'),
    go: (screen) => page.getByRole('navigation').getByRole('link', { name: screen }).click(),
    choose: async (menu, item) => {
      await press(menu)
      await named('menuitem', item).click()
    },
    /** Checks what is shown in both themes. With SCREENSHOTS set to a folder, it saves pictures there too. */
    expectAccessible: async (
      name,
      sizes = [
        [720, 480],
        [1280, 800],
      ],
    ) => {
      await expect.poll(() => page.locator('.spinning:visible').count()).toBe(0)
      for (const colorScheme of ['dark', 'light'] as const) {
        await page.emulateMedia({ colorScheme })
        const axe = new AxeBuilder({ page }).setLegacyMode()
        // Only the colours differ between the themes.
        if (colorScheme === 'dark') axe.withRules(['color-contrast', 'link-in-text-block'])
        const { violations } = await axe.analyze()
        const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
        const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))
        expect.soft(found, `${name}, ${colorScheme}`).toEqual([])
        for (const [width, height] of process.env.SCREENSHOTS ? sizes : []) {
          await resize(width, height)
          await page.waitForFunction((wanted) => innerWidth === wanted, width)
          await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}-${colorScheme}.png`) })
        }
      }
    },
  }
}

/** Waits until an element holds a text. */
export const expectText = (locator, text) =>
  expect.poll(() => locator.allInnerTexts().then((all) => all.join('\n'))).toMatch(text)
