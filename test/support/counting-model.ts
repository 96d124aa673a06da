import { createHash } from 'node:crypto'
import { text as readText } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { entitiesOf, statementsOf } from './fake-graphiti/extract.ts'
import { listen } from './fake-graphiti/listen.ts'

export interface ModelCall {
  /** The name of the schema that was asked for, or `embeddings`. */
  schema: string
  model: string
  prompt: string
  input: number
  output: number
  status: number
}

/** Without `times` it lasts until `recover()`. Without `schema` it hits every LLM call and spares the embedder. */
interface Failure {
  status: number
  times?: number
  schema?: string
  containing?: string
}

const tokens = (text) => countTokens(text, { disallowedSpecial: new Set() })
const hash = (text) => createHash('sha1').update(text).digest()

/** What Graphiti's prompt holds between a pair of tags. */
const tagged = (prompt, tag) => new RegExp(`<(${tag})>\\n([^]*?)</\\1>`).exec(prompt)?.[2].trim() ?? ''
const episodeOf = (prompt) => tagged(prompt, 'CURRENT[ _]MESSAGES?|TEXT|JSON')
const listed = (prompt, tag) => JSON.parse(tagged(prompt, tag) || '[]')

const answers = {
  ExtractedEntities(prompt) {
    const typeCount = tagged(prompt, 'ENTITY TYPES').split('entity_type_id').length - 1 || 1
    const entity = (name) => ({ name, entity_type_id: hash(name)[0] % typeCount, episode_indices: [0] })
    return { extracted_entities: entitiesOf(episodeOf(prompt)).map(entity) }
  },
  ExtractedEdges(prompt) {
    const time = /\d{4}-\S+[ T][\d:.]+[\dZ:+-]*/.exec(tagged(prompt, 'REFERENCE_TIME'))?.[0].replace(' ', 'T')
    return {
      edges: statementsOf(episodeOf(prompt)).map(({ text, from, to }) => ({
        source_entity_name: from,
        target_entity_name: to,
        relation_type: text.includes(' runs on ') ? 'RUNS_ON' : 'RELATES_TO',
        fact: text,
        valid_at: time ?? null,
        invalid_at: null,
        episode_indices: [0],
      })),
    }
  },
  NodeResolutions(prompt) {
    const known = new Map(listed(prompt, 'EXISTING ENTITIES').map((entity) => [entity.name, entity.candidate_id]))
    const resolve = ({ id, name }) => ({ id, name, duplicate_candidate_id: known.get(name) ?? -1 })
    return { entity_resolutions: listed(prompt, 'ENTITIES').map(resolve) }
  },
  EdgeDuplicate(prompt) {
    const hostOf = (fact) => /(\w+) runs on (\w+)/.exec(fact)?.slice(1) ?? []
    const [subject, host] = hostOf(tagged(prompt, 'NEW FACT'))
    const contradicted_facts = []
    for (const [, index, fact] of prompt.matchAll(/['"]idx['"]: (\d+), ['"]fact['"]: (.*?)\}/g)) {
      const [otherSubject, otherHost] = hostOf(fact)
      if (subject && otherSubject === subject && otherHost !== host) contradicted_facts.push(Number(index))
    }
    return { duplicate_facts: [], contradicted_facts }
  },
  SummarizedEntities: (prompt) => ({
    summaries: listed(prompt, 'ENTITIES').map(({ name }) => ({ name, summary: `${name} is part of the project.` })),
  }),
}

/** The least that fits a JSON schema, for questions that have no rule above. */
function leastValue(schema, definitions = schema.$defs) {
  if (schema.$ref) return leastValue(definitions[schema.$ref.replace('#/$defs/', '')], definitions)
  if (schema.anyOf) return leastValue(schema.anyOf.at(-1), definitions)
  if (schema.type !== 'object')
    return { string: 'ok', array: [], number: 0, integer: 0, boolean: true }[schema.type] ?? null
  const properties = Object.entries(schema.properties ?? {})
  return Object.fromEntries(properties.map(([name, property]) => [name, leastValue(property, definitions)]))
}

/** Texts that share words point the same way. */
function embedding(text, encoding) {
  const counts = new Float32Array(256)
  for (const word of text.toLowerCase().match(/\w+/g) ?? ['']) counts[hash(word)[0]]++
  const length = Math.hypot(...counts)
  const unit = counts.map((count) => count / length)
  return encoding === 'base64' ? Buffer.from(unit.buffer).toString('base64') : Array.from(unit)
}

function respond(path, request) {
  if (path.endsWith('/embeddings')) {
    const texts = [request.input].flat()
    const data = texts.map((text, index) => ({ index, embedding: embedding(text, request.encoding_format) }))
    const prompt = texts.join('\n')
    return { schema: 'embeddings', prompt, input: tokens(prompt), output: 0, reply: { object: 'list', data } }
  }
  const format = request.response_format?.json_schema ?? request.text?.format ?? { name: 'text' }
  const prompt = (request.messages ?? request.input).map((message) => message.content).join('\n')
  const text = JSON.stringify(answers[format.name]?.(prompt) ?? leastValue(format.schema ?? { type: 'object' }))
  const [input, output] = [tokens(prompt), tokens(text)]
  const reply = path.endsWith('/responses')
    ? {
        status: 'completed',
        output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] }],
        usage: { input_tokens: input, output_tokens: output },
      }
    : {
        choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: text } }],
        usage: { prompt_tokens: input, completion_tokens: output },
      }
  return { schema: format.name, prompt, input, output, reply }
}

/**
 * An OpenAI-compatible LLM and embedder on loopback that counts what it is asked. Its entities are CamelCase words,
 * its facts are sentences with two of them, and "A runs on B" contradicts "A runs on C". The caller stops it.
 */
export async function startCountingModel({ port = 0 } = {}) {
  const calls: ModelCall[] = []
  let failure: Failure | null = null
  let delayMs = 0

  function statusFor({ schema, prompt }) {
    if (!failure || failure.times === 0 || !prompt.includes(failure.containing ?? '')) return 200
    if (failure.schema ? failure.schema !== schema : schema === 'embeddings') return 200
    if (failure.times) failure.times--
    return failure.status
  }

  const server = await listen(async (request, response) => {
    const json = (status, body) => {
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
    }
    if (!/^\/v1\/(embeddings|responses|chat\/completions)$/.test(request.url)) return json(404, { error: {} })
    const asked = JSON.parse(await readText(request))
    const { reply, ...counted } = respond(request.url, asked)
    const call = { ...counted, model: asked.model, status: statusFor(counted) }
    calls.push(call)
    if (call.schema !== 'embeddings') await sleep(delayMs, null, { ref: false })
    json(call.status, call.status === 200 ? { ...reply, model: call.model } : { error: { message: 'Asked to fail' } })
  }, port)

  return {
    /** The value for OPENAI_BASE_URL. */
    url: `${server.url}/v1`,
    /** Each call, from the moment it arrives. */
    calls,
    /** The tokens of the answered LLM calls. */
    spent() {
      const answered = calls.filter((call) => call.schema !== 'embeddings' && call.status === 200)
      const total = (side) => answered.reduce((sum, call) => sum + call[side], 0)
      return { input: total('input'), output: total('output') }
    },
    fail: (planned: Failure) => void (failure = { ...planned }),
    /** Holds back the answer to each LLM call. */
    slow: (ms: number) => void (delayMs = ms),
    /** Ends failures and delays. */
    recover: () => void ([failure, delayMs] = [null, 0]),
    stop: server.stop,
  }
}
