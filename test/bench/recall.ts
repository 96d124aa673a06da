import { existsSync } from 'node:fs'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { atMost, duration, percentile } from './figures.ts'
import { sampleWords } from './rig.ts'

/** Asks `search_memory` plain questions in the largest project, as the agent would. */
export async function recall(rig) {
  const words = sampleWords(rig.vocabulary(), rig.runs * 150)
  const [[directory]] = rig.query(
    'SELECT directory FROM project ORDER BY (SELECT count(*) FROM turn WHERE project_id = project.id) DESC LIMIT 1',
  )
  const client = new Client({ name: 'bench', version: '1' })
  const args = [rig.cli, 'mcp', '--directory', directory]
  const cwd = existsSync(directory) ? directory : rig.home
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: rig.env, cwd }))
  const times = []
  let answered = 0
  try {
    for (let at = 0; at < words.length; at += 3) {
      const query = `what did we decide about ${words[at]} ${words[at + 1]} and why ${words[at + 2]}?`
      const started = performance.now()
      const { content, isError } = await client.callTool({ name: 'search_memory', arguments: { query } })
      times.push(performance.now() - started)
      if (isError) throw new Error(content[0].text)
      answered += Number(content[0].text.includes('ses_'))
    }
  } finally {
    await client.close()
  }
  if (!answered) throw new Error('Recall found nothing.')
  const row = atMost('search_memory at p95', percentile(times, 0.95), 50, duration)
  return [{ ...row, against: `median ${duration(percentile(times, 0.5))} of ${times.length} questions` }]
}
