import * as z from 'zod/mini'
import type { Check } from '../../../shared/api/method.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { Config, Context } from '../../engine/context.ts'
import { startingNote } from '../../memory/notes.ts'
import { listProblems } from '../../memory/problems.ts'
import { loadRedactor } from '../../redact/index.ts'
import { builtinAddress, builtinFolder } from './address.ts'
import { type Endpoint, endpoints } from './endpoints.ts'
import { isInstalled } from './install.ts'
import { noUv, Obstacle } from './obstacles.ts'
import { findUv } from './uv.ts'

/** A local model is loaded by its first request. */
const PATIENCE_MS = 60_000
const CHECK_ADDRESS = "Check the address. It usually ends in /v1, as Ollama's http://localhost:11434/v1 does."

const refusal = z.object({
  error: z.union([
    z.string(),
    z.pipe(
      z.object({ message: z.string() }),
      z.transform(({ message }) => message),
    ),
  ]),
})
const completion = z.object({ choices: z.array(z.object({ message: z.object({}) })).check(z.minLength(1)) })
const embeddings = z.object({ data: z.array(z.object({ embedding: z.array(z.number()) })).check(z.minLength(1)) })

function failed(name: string, { message, remedy }: { message: string; remedy: string }): Check {
  return { name, result: 'failed', detail: message, remedy }
}

function remedyFor(status: number, model: string): string {
  if (status === 401 || status === 403) return 'Check the key.'
  if (status === 402 || status === 429) return "Check the account's credit and rate limits."
  if (status >= 500) return 'Try again later.'
  return `Check that it has the model ${model} (on Ollama, run "ollama pull ${model}"). ${CHECK_ADDRESS}`
}

async function ask(
  name: string,
  { url, model, key }: Endpoint,
  path: string,
  request: object,
  shape: z.ZodMiniType,
): Promise<Check> {
  const fail = async (what: string, remedy: string) => {
    const message = (await loadRedactor())(`${url} ${key ? what.replaceAll(key, '…') : what}`).slice(0, 400)
    return failed(name, { message, remedy })
  }
  if (key && /[^!-~]/.test(key))
    return fail('cannot be given a key that holds a space or an odd character.', 'Paste the key again.')
  try {
    const reply = await fetch(url + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${key ?? 'none'}` },
      body: JSON.stringify({ model, ...request }),
      signal: AbortSignal.timeout(PATIENCE_MS),
    })
    const body: unknown = await reply.json().catch(() => null)
    if (!reply.ok) {
      const said = refusal.safeParse(body).data?.error ?? reply.statusText
      return await fail(`answered ${reply.status}: ${said}`, remedyFor(reply.status, model))
    }
    if (!shape.safeParse(body).success) return await fail("does not answer as OpenAI's API does.", CHECK_ADDRESS)
    return { name, result: 'ok', detail: `${model} answers at ${url}.` }
  } catch (error) {
    return fail(`did not answer (${messageOf(error)}).`, `Start the server. ${CHECK_ADDRESS}`)
  }
}

/** Asks the LLM and the embedder one tiny question each. */
export async function checkLlm(config: Config, key: string | null, env = process.env): Promise<Check[]> {
  try {
    const { llm, embedder } = endpoints(config, key, env)
    const messages = [{ role: 'user', content: 'Answer with the word "ok".' }]
    return await Promise.all([
      ask('LLM', llm, '/chat/completions', { messages }, completion),
      ask('Embedder', embedder, '/embeddings', { input: ['ok'] }, embeddings),
    ])
  } catch (error) {
    if (error instanceof Obstacle) return [failed('LLM', error.problem)]
    throw error
  }
}

/** Whether the built-in Graphiti runs, or could. It starts and installs nothing. */
export async function checkBuiltin(context: Context): Promise<Check[]> {
  const name = 'Built-in Graphiti'
  const address = builtinAddress(context)
  if (address) {
    const headers = { authorization: `Bearer ${address.token}` }
    const reply = await fetch(`${address.url}/health`, { headers, signal: AbortSignal.timeout(10_000) }).catch(
      () => null,
    )
    if (reply?.ok) return [{ name, result: 'ok', detail: 'It is running, and its database answers.' }]
    const remedy = 'Check the graph database, or quit the app and start it again.'
    return [failed(name, { message: 'It is running, but it or its database does not answer.', remedy })]
  }
  const installed = isInstalled(builtinFolder(context.config()))
  if (!installed && !findUv(context.env)) return [failed(name, noUv().problem)]
  // The key is checkLlm's to judge, and uv was just found.
  const problem = listProblems(context.memory).find(({ code }) => /^builtin\.(?!key|uv)/.test(code))
  if (problem) return [failed(name, problem)]
  const waiting = `${installed ? 'It is installed, and starts' : 'uv was found. Graphiti is installed and started'} with the app, "watch" or "sync".`
  return [{ name, result: 'ok', detail: startingNote.read(context.memory) ?? waiting }]
}
