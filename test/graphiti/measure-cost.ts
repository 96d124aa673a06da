// Compares the token estimate with what a real server asks of the counting model. See docs/graphiti.md.
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { connectWriter } from '../../main/graphiti/clients/remote.ts'
import { estimateEpisode } from '../../main/graphiti/cost.ts'
import { options } from '../../shared/settings.ts'
import { startCountingModel } from '../support/counting-model.ts'

const [graphitiUrl, modelPort] = process.argv.slice(2)
if (!modelPort) throw new Error('Usage: measure-cost.ts GRAPHITI_URL MODEL_PORT < episodes.json')

const previews = (await json(process.stdin)) as { body: string }[]
const model = await startCountingModel({ port: Number(modelPort) })
const client = await connectWriter(options.parse({ graphitiUrl }))
const group = `cost_${Date.now()}`
let estimated = 0

for (const [index, { body }] of previews.entries()) {
  const episode = { group, name: `episode ${index}`, description: '', body, time: Date.now() }
  await client.send(episode)
  do await sleep(500)
  while (!(await client.find(group, [episode])).stored.length)
  const { input, output } = estimateEpisode(client, body, index)
  estimated += input + output
}

const { input, output } = model.spent()
const counted = input + output
console.log({ episodes: previews.length, counted, estimated, error: `${Math.round((estimated / counted - 1) * 100)}%` })
await Promise.all([client.close(), model.stop()])
