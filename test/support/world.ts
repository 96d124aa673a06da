import { expect } from 'vitest'
import { cliJson, startCli } from './cli.ts'
import { serveGraphiti } from './fake-graphiti.ts'
import { testHome } from './home.ts'
import { testStore } from './store.ts'

export const SHOP = '/home/dev/code/shop'
export const BLOG = '/home/dev/code/blog'

/** A home with a store of two projects, one earlier turn in each, and a Graphiti to send to. */
export async function testWorld(graphitiOptions = {}) {
  const graphiti = await serveGraphiti(graphitiOptions)
  const home = testHome({ GRAPHITI_API_URL: graphiti.url })
  const store = testStore(home)
  const time = Date.now() - 86_400_000
  const shop = store.session({ directory: SHOP, title: 'Prices', time })
  const blog = store.session({ directory: BLOG, title: 'Feeds', time })
  shop.turn('Floats or cents?', 'Integer cents.', { time })
  blog.turn('Atom or RSS?', 'Atom.', { time: time + 10 })

  return {
    graphiti,
    home,
    store,
    shop,
    blog,
    status: () => cliJson(home, ['status']),
    /** How many times Graphiti has been sent this text. */
    timesSent: (text: string) => graphiti.requests.filter(({ body }) => body.includes(text)).length,
    async watch(args: string[] = [], options = {}) {
      const running = startCli(home, ['watch', ...args], options)
      await expect.poll(() => running.output.stderr).toContain('Watching OpenCode')
      return running
    },
  }
}
