import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { onTestFinished } from 'vitest'
import { readMemory, recentMemory } from '../../main/recall/read-memory.ts'
import { searchMemory } from '../../main/recall/search-memory.ts'
import { workplace } from '../../main/recall/workplace.ts'
import { CLI_ENTRY } from '../support/cli.ts'
import { testContext } from '../support/context.ts'
import { testHome } from '../support/home.ts'
import { testStore } from '../support/store.ts'

export const SHOP = '/home/dev/code/shop'
export const BLOG = '/home/dev/code/blog'

/** A home with an empty store, and recall's tools in this process for an agent in any folder. */
export function recallHome(variables = {}) {
  const home = testHome(variables)
  const store = testStore(home)
  const { context, call } = testContext(home)
  function agentIn(directory) {
    const run = workplace({ context: () => context, close() {} }, directory)
    return {
      search: (query, limit = 6) => run((context, scope) => searchMemory(context, scope, { query, limit })),
      read: (session, turn?, page = 1) => run((context, scope) => readMemory(context, scope, { session, turn, page })),
      recent: (limit = 6) => run((context, scope) => recentMemory(context, scope, { limit })),
    }
  }
  const change = (settings) => context.updateSettings(() => settings)
  return { home, store, context, call, change, agentIn, agent: agentIn(SHOP) }
}

/** The official MCP client on a real `opencode-memory mcp`. */
export async function mcpClient(home, cwd = home.path, args: string[] = []) {
  const client = new Client({ name: 'test', version: '1' })
  const command = { command: process.execPath, args: [CLI_ENTRY, 'mcp', ...args], cwd, env: home.env }
  onTestFinished(() => client.close())
  await client.connect(new StdioClientTransport(command))
  async function ask(name, input = {}) {
    const { content, isError = false } = await client.callTool({ name, arguments: input })
    return { text: content[0].text, isError }
  }
  return { client, ask }
}

export const turnIn = (answer) => /turn (\d+-[\da-f]{6})/.exec(answer)[1]
