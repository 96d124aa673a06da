import { rmSync } from 'node:fs'
import { join } from 'node:path'

/** A peer's time counts only if its output shows that it did the job. */
function timed(rig, command, args, didTheJob) {
  if (!rig.peers) throw new Error('skipped')
  const { ms, stdout } = rig.run(command, args)
  if (!didTheJob(stdout)) throw new Error('it ran, but found nothing in this store')
  return ms
}

const syncedByAgentsview = new WeakSet()

export function agentsviewSync(rig) {
  rmSync(join(rig.home, '.agentsview'), { recursive: true, force: true })
  const ms = timed(rig, 'agentsview', ['sync', '--full'], (output) => /Database: [1-9]/.test(output))
  syncedByAgentsview.add(rig)
  return ms
}

/** Its search needs its server, which is started once and kept warm. Returns the search and the way to stop. */
export async function agentsviewSearch(rig) {
  let server
  try {
    if (!syncedByAgentsview.has(rig)) agentsviewSync(rig)
    const quiet = ['--no-browser', '--no-sync', '--no-update-check']
    server = await rig.start(
      'agentsview',
      ['serve', '--host', '127.0.0.1', '--port', '0', ...quiet],
      /http:\/\/127\.0\.0\.1:[1-9]\d*(?=\D)/,
    )
  } catch (error) {
    return { search: () => Promise.reject(error), stop() {} }
  }
  const everything = ['--include-children', '--include-one-shot', '--include-automated']
  return {
    search: (word) =>
      timed(
        rig,
        'agentsview',
        ['session', 'search', word, '--fts', '--json', '--limit', '20', ...everything],
        (output) => output.includes('"session_id"'),
      ),
    stop: server.stop,
  }
}

export function dbSearch(rig, word) {
  const args = ['search', word, '--all', '--limit', '20', '--json']
  return timed(rig, 'opencode-db-search', args, (output) => output.includes('"session"'))
}

export function tokscale(rig) {
  return timed(rig, 'tokscale', ['models', '--json', '-c', 'opencode'], (output) => JSON.parse(output).totalInput > 0)
}
