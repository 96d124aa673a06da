import { execFile } from 'node:child_process'
import { expect } from 'vitest'
import { CLI_ENTRY, cliJson, startCli } from '../support/cli.ts'
import { serveGraphiti } from '../support/fake-graphiti.ts'
import { testHome } from '../support/home.ts'
import { testStore } from '../support/store.ts'
import { BLOG, SHOP } from '../support/world.ts'
import { BALANCED, makeLedger } from './ledger.ts'

/** `STRESS_SEED` gives other faults than the usual ones. */
export const SEED = Number(process.env.STRESS_SEED ?? 1)
/** What a user must never be shown. */
export const STACK = /^\s+at /m

/** A store of `sessions` one-turn sessions in two projects, a Graphiti, and a ledger of all that is written. */
export async function stressRig({ sessions = 4, kind = 'rest', variables = {} } = {}) {
  const graphiti = await serveGraphiti({ kind })
  const home = testHome({
    GRAPHITI_API_URL: graphiti.url,
    GRAPHITI_CONFIRM_SECONDS: '0.3',
    GRAPHITI_DAILY_TOKENS: 'none',
    ...variables,
  })
  const store = testStore(home)
  const ledger = makeLedger()
  const writers = store.db.transaction(() =>
    Array.from({ length: sessions }, (_, at) => store.session({ directory: at % 2 ? BLOG : SHOP })),
  )
  const addTurns = (amount, options = {}) =>
    store.db.transaction(() => {
      for (let left = amount; left; left--) ledger.turn(writers[ledger.turns % sessions], options)
    })
  addTurns(sessions)

  return {
    graphiti,
    home,
    store,
    ledger,
    addTurns,
    audit: () => ledger.audit(graphiti.stored()),
    async watch(args = ['--all'], options = {}) {
      const running = startCli(home, ['watch', ...args], options)
      await expect.poll(() => running.output.stderr).toContain('Watching OpenCode')
      return running
    },
    /** Runs the command line under a program that limits it. */
    runUnder([program, ...words]: string[], args: string[]) {
      return new Promise<{ code; stdout; stderr }>((done) =>
        execFile(
          program,
          [...words, process.execPath, CLI_ENTRY, ...args],
          { env: home.env },
          (error, stdout, stderr) => done({ code: error ? error.code : 0, stdout, stderr }),
        ),
      )
    },
    /** After a sync, every turn is in the memory and in the graph exactly once. */
    async expectAllStoredOnce() {
      const result = await cliJson(home, ['sync', '--all', '--timeout', '100'])
      expect(ledger.audit(graphiti.stored())).toEqual(BALANCED)
      expect(result).toMatchObject({ turns: ledger.turns, confirmed: ledger.turns, waiting: 0, parked: 0 })
    },
  }
}
