import { readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { atMost, duration, faster, megabytes, percent, race, within } from './figures.ts'
import { agentsviewSearch, agentsviewSync, dbSearch, tokscale } from './peers.ts'
import { bareParse } from './store.ts'

const SHORT = 2.5

export async function firstSync(rig) {
  bareParse(rig.store)
  const contenders = {
    parse: () => bareParse(rig.store),
    agentsview: () => agentsviewSync(rig),
    ours: () => (rig.emptyMemory(), rig.ours('sync', '--local').ms),
  }
  const { ours, parse, agentsview } = await race(rig.runs, contenders, { warmUp: false })
  const [[turns]] = rig.query('SELECT count(*) FROM turn')
  return [
    faster(`First sync, ${turns} turns`, ours, 'agentsview', agentsview, 2),
    within('First sync', ours, 'bare parse', parse, 4),
  ]
}

export function peakMemory(rig) {
  rig.emptyMemory()
  const peak = Number(/^peak (\d+)/m.exec(rig.probed('sync', '--local').stderr)[1])
  return [atMost('Peak memory of a first sync', peak, 250e6, megabytes)]
}

export function fileSize(rig) {
  rig.sync()
  rig.ours('usage')
  const folder = dirname(rig.memoryFile)
  const bytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0)
  const against = `${megabytes(bytes)} of ${megabytes(rig.storeBytes)}`
  return [{ ...atMost('Our file, as a share of the store', bytes / rig.storeBytes, 0.1, percent), against }]
}

export async function search(rig) {
  const vocabulary = rig.vocabulary()
  const words = { rare: vocabulary.findLast((word) => word.length > 6) ?? vocabulary.at(-1), common: vocabulary[0] }
  const server = await agentsviewSearch(rig)
  const results = []
  try {
    for (const [kind, word] of Object.entries(words)) {
      const times = await race(rig.runs * 5, {
        node: rig.bareNode,
        ours() {
          const { ms, stdout } = rig.ours('search', word, '--all', '--json')
          if (!JSON.parse(stdout).length) throw new Error(`We found nothing for ${word}.`)
          return ms
        },
        agentsview: () => server.search(word),
        scan: () => dbSearch(rig, word),
      })
      const what = `search, a ${kind} word`
      results.push(
        faster(what, times.ours, 'agentsview, server running', times.agentsview, 2),
        faster(what, times.ours, 'opencode-db-search', times.scan, 10),
        within(what, times.ours, 'node -e 0', times.node, SHORT),
      )
    }
  } finally {
    await server.stop()
  }
  return results
}

export async function usage(rig) {
  rig.emptyMemory()
  rig.sync()
  const ours = () => rig.ours('usage', '--by', 'model', '--json').ms
  const first = ours()
  const times = await race(rig.runs * 5, { node: rig.bareNode, ours, tokscale: () => tokscale(rig) })
  return [
    faster('usage', times.ours, 'tokscale, warm', times.tokscale, 2),
    within('usage', times.ours, 'node -e 0', times.node, SHORT),
    { what: 'usage, the first time', ours: duration(first) },
  ]
}

export async function status(rig) {
  rig.sync()
  const results = []
  for (const args of [['status'], ['sync', '--local']]) {
    const { ours, node } = await race(rig.runs * 5, { node: rig.bareNode, ours: () => rig.ours(...args).ms })
    results.push(within(`${args.join(' ')}, nothing changed`, ours, 'node -e 0', node, SHORT))
  }
  return results
}
