import { execFile } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { listen } from '../support/fake-graphiti/listen.ts'
import { megabytes } from './figures.ts'

/** What posting a session's text and tool output so far, at the end of each of its turns, would come to. 1.x tables only. */
function bytesOfResending(path) {
  const store = new Sqlite(path, { readOnly: true })
  const bytes = store.value<number>(
    `WITH sized AS MATERIALIZED (
       SELECT session_id, time_created, id, data ->> 'role' = 'user' AS prompt,
         (SELECT total(octet_length(coalesce(data ->> 'text', data ->> '$.state.output')))
          FROM part WHERE message_id = message.id) AS bytes FROM message),
     running AS (
       SELECT sum(bytes) OVER ordered AS bytes, lead(prompt, 1, 1) OVER ordered AS ends_turn FROM sized
       WINDOW ordered AS (PARTITION BY session_id ORDER BY time_created, id))
     SELECT total(bytes) FROM running WHERE ends_turn`,
  )
  store.close()
  return bytes
}

/** Delivers the whole history to a loopback server that only counts. */
export async function sent(rig) {
  const total = { episodes: 0, bytes: 0 }
  const server = await listen(async (request, response) => {
    const body = await text(request)
    if (request.method !== 'POST') return response.writeHead(404).end()
    total.episodes++
    total.bytes += Buffer.byteLength(body)
    return response.writeHead(202, { 'content-type': 'application/json' }).end('{}')
  })
  const env = { ...rig.env, GRAPHITI_API: 'episodes', GRAPHITI_API_URL: server.url, GRAPHITI_DAILY_TOKENS: 'none' }
  try {
    await promisify(execFile)(process.execPath, [rig.cli, 'sync', '--all'], { env })
  } finally {
    await server.stop()
    rig.emptyMemory()
  }
  const resent = bytesOfResending(rig.store)
  return [
    {
      what: `Sent, in ${total.episodes} episodes`,
      ours: megabytes(total.bytes),
      against: `the transcript at every idle ${megabytes(resent)}`,
      ratio: `1/${Math.round(resent / total.bytes)}`,
      target: '<= 1/100',
      met: total.bytes * 100 <= resent,
    },
  ]
}
