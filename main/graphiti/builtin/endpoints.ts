import type { Config } from '../../engine/context.ts'
import { noKey } from './obstacles.ts'

export interface Endpoint {
  url: string
  model: string
  key: string | null
}

const PRIVATE_ADDRESS = /^(127|10|0|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))(\.\d+)+$/
const PRIVATE_NAME = /^[^.]+$|\.(local|localhost|internal|lan|home\.arpa|ts\.net)$/

/** On this computer or its own network, where a model usually takes no key. */
function isLocal(url: string): boolean {
  const { hostname } = new URL(url)
  return PRIVATE_ADDRESS.test(hostname) || PRIVATE_NAME.test(hostname)
}

/** The LLM and the embedder with their keys. Throws if a hosted one has none. */
export function endpoints(config: Config, key: string | null, env: NodeJS.ProcessEnv) {
  const llm: Endpoint = { url: config.llmUrl, model: config.llmModel, key: key?.trim() || null }
  const url = config.embedderUrl ?? llm.url
  // One provider must never be shown another's key.
  const sharesKey = new URL(url).origin === new URL(llm.url).origin || (isLocal(llm.url) && !isLocal(url))
  const embedderKey = env.GRAPHITI_EMBEDDER_KEY?.trim() || (sharesKey ? llm.key : null)
  if (!llm.key && !isLocal(llm.url)) throw noKey(llm.url, 'OPENAI_API_KEY')
  if (!embedderKey && !isLocal(url)) throw noKey(url, sharesKey ? 'OPENAI_API_KEY' : 'GRAPHITI_EMBEDDER_KEY')
  return { llm, embedder: { url, model: config.embedderModel, key: embedderKey } satisfies Endpoint }
}
