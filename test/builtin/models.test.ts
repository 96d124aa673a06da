import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { endpoints } from '../../main/graphiti/builtin/endpoints.ts'
import { checkLlm } from '../../main/graphiti/builtin/index.ts'
import { listen } from '../support/fake-graphiti/listen.ts'
import { builtinHome, runningBuiltin } from './rig.ts'

/** A provider that answers as told, and keeps what it was asked. */
async function provider(answer) {
  const asked = []
  const server = await listen(async (request, response) => {
    asked.push({ path: request.url, authorization: request.headers.authorization, ...(await json(request)) })
    const [status, body] = answer(asked.at(-1))
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  })
  onTestFinished(server.stop)
  return { url: `${server.url}/v1`, asked }
}

test('a provider without JSON schemas, with fenced answers and vectors of its own size, works; bad answers are named', async () => {
  const edge = {
    source_entity_name: 'shop',
    target_entity_name: 'pnpm',
    relation_type: 'USES',
    fact: 'shop uses pnpm.',
  }
  const good = JSON.stringify({ extracted_entities: [{ name: 'shop', entity_type_id: 0 }], edges: [edge] })
  const { url, asked } = await provider(({ path, input, response_format, messages }) => {
    if (path.endsWith('embeddings')) return [200, { data: input.map(() => ({ embedding: Array(3072).fill(0.1) })) }]
    if (response_format.type !== 'json_object')
      return [400, { error: { message: 'This response_format is unavailable' } }]
    const prompt = messages.at(-1).content
    const content = prompt.includes('babble') ? 'Sure! Here you are.' : `\`\`\`json\n${good}\n\`\`\``
    return [200, { choices: [{ finish_reason: prompt.includes('endless') ? 'length' : 'stop', message: { content } }] }]
  })
  const group = (await runningBuiltin({ OPENAI_BASE_URL: url, OPENAI_API_KEY: 'the-key' })).group('shop_1')
  expect(await group.add('one', 'user: we use pnpm')).toMatchObject({ state: 'stored' })
  expect(await group.search('package manager')).toMatchObject([{ fact: 'shop uses pnpm.', target: { name: 'pnpm' } }])
  expect(await group.add('two', 'babble')).toMatchObject({
    fault: 'episode',
    cause: expect.stringContaining('not the JSON'),
  })
  expect(await group.add('three', 'endless')).toMatchObject({
    fault: 'episode',
    cause: expect.stringContaining('cut off'),
  })
  expect(new Set(asked.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer the-key']))
})

test('the test button names the link that fails and what to do, and never shows the key', async () => {
  const { context, model } = await builtinHome({}, { installed: false })
  const check = (changes, key = null) => checkLlm(context.draftConfig(changes), key, {})
  expect(await check({})).toMatchObject([
    { name: 'LLM', result: 'ok' },
    { name: 'Embedder', result: 'ok' },
  ])
  model.fail({ status: 404, schema: 'embeddings' })
  expect(await check({ embedderModel: 'nomic' })).toMatchObject([
    { result: 'ok' },
    { remedy: expect.stringContaining('ollama pull nomic') },
  ])

  const refusing = await provider(({ authorization }) => [401, { error: { message: `Wrong ${authorization}` } }])
  const [refused] = await check({ llmUrl: refusing.url }, 'hunter2')
  expect(refused).toMatchObject({ result: 'failed', remedy: 'Check the key.' })
  expect(refused.detail).not.toContain('hunter2')
  const [other] = await check({ llmUrl: (await provider(() => [200, { hello: 'world' }])).url })
  expect(other.detail).toContain("does not answer as OpenAI's API does")
  await model.stop()
  expect((await check({}))[0].detail).toContain(`${model.url} did not answer`)
})

const [HOSTED, OTHER, LOCAL] = [
  'https://a.example.invalid/v1',
  'https://b.example.invalid/v1',
  'http://192.168.1.9:11434/v1',
]

test.each([
  [HOSTED, null, {}, 'llm-key'],
  [HOSTED, LOCAL, {}, null],
  [LOCAL, HOSTED, {}, 'llm-key'],
  [HOSTED, OTHER, { GRAPHITI_EMBEDDER_KEY: 'own-key' }, 'own-key'],
])('with the LLM at %s, the embedder at %s gets the right key', (llmUrl, embedderUrl, env, key) => {
  expect(endpoints({ llmUrl, embedderUrl }, 'llm-key', env).embedder.key).toBe(key)
})

test("a second provider is not given the first one's key, and a local model needs none", () => {
  expect(() => endpoints({ llmUrl: HOSTED, embedderUrl: OTHER }, 'llm-key', {})).toThrow('no key for b.example.invalid')
  for (const host of ['localhost', '[::1]', '127.0.0.1', 'gpu-box', 'host.docker.internal']) {
    expect(endpoints({ llmUrl: `http://${host}:11434/v1` }, null, {}).llm.key).toBeNull()
  }
})
