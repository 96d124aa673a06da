import { expect, onTestFinished, test } from 'vitest'
import { startCountingModel } from '../support/counting-model.ts'

async function started() {
  const model = await startCountingModel()
  onTestFinished(model.stop)
  const post = (path, body) => fetch(model.url + path, { method: 'POST', body: JSON.stringify(body) })
  const ask = (name, content) =>
    post('/chat/completions', { messages: [{ content }], response_format: { json_schema: { name } } })
  return { model, post, ask }
}

test('extracts from the current message only, and counts what it reports', async () => {
  const { model, ask } = await started()
  const prompt =
    'OldService calls OldStore.\n<CURRENT_MESSAGE>\nuser: Hi. OrderService runs on BunRuntime.\n</CURRENT_MESSAGE>'
  const { choices, usage } = await (await ask('ExtractedEdges', prompt)).json()
  expect(JSON.parse(choices[0].message.content).edges).toMatchObject([{ fact: 'OrderService runs on BunRuntime.' }])
  expect(model.spent()).toEqual({ input: usage.prompt_tokens, output: usage.completion_tokens })
})

test('fails only the calls that it is told to, as often as told', async () => {
  const { model, post, ask } = await started()
  model.fail({ status: 429, times: 1, containing: 'poison' })
  await post('/embeddings', { input: 'poison' })
  for (const text of ['fine', 'poison', 'poison']) await ask('Any', text)
  expect(model.calls.map(({ status }) => status)).toEqual([200, 200, 429, 200])
})
