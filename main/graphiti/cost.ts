// Fitted to runs of the real servers against a counting model. docs/graphiti.md has the method and the error.
import type { ServerKind } from '../../shared/api/delivery.ts'

export interface Tokens {
  input: number
  output: number
}

/** Between English prose (4) and code or paths (3). Loading a tokenizer would cost more than it gains. */
const BYTES_PER_TOKEN = 3.4
/** Stands for what a model would extract as entities: identifiers of several capitalised words. */
const NAME = /\b(?:[A-Z][a-z]+){2,}\d*\b/g
/** A real model also finds entities in plain prose, so a text is taken to have at least one in this many bytes. */
const BYTES_PER_NAME = 3000

/** The fixed part of each prompt, in tokens. */
const UPSTREAM = { entities: 1900, entityTypes: 1800, facts: 1300, matching: 900, attributes: 700 }
const BUILTIN = { prompt: 400, longestContext: 590 }
/** On every server, an entity is shown with those that it might match, and a fact is checked for duplicates. */
const CANDIDATES = 400
const DUPLICATE_CHECK = 930
const OUTPUT = { episode: 25, name: 75 }

const UPSTREAM_CONTEXT_EPISODES = 10
/** With the MCP server's default entity types, this share of entities gets a call for its attributes. */
const TYPED_SHARE = 0.8

/**
 * The LLM tokens that a server spends on one episode. `earlier` is how many episodes its group holds already;
 * those that become its context are taken to be of its own size.
 */
export function estimateEpisode(
  { kind, keepsTime = true }: { kind: ServerKind; keepsTime?: boolean },
  body: string,
  earlier = Infinity,
): Tokens {
  const bytes = Buffer.byteLength(body)
  const text = bytes / BYTES_PER_TOKEN
  const names = Math.max(new Set(body.match(NAME)).size, Math.round(bytes / BYTES_PER_NAME))
  const furtherNames = Math.max(names - 1, 0)
  // The MCP release that cannot take a time cannot leave out the context either.
  const context = kind === 'mcp' && keepsTime ? 0 : Math.min(earlier, UPSTREAM_CONTEXT_EPISODES)
  const reading =
    kind === 'builtin' ? builtinReading(text, names, earlier) : upstreamReading(text * (1 + context), names, kind)
  return {
    input: Math.round(reading + furtherNames * (CANDIDATES + DUPLICATE_CHECK / 2)),
    output: OUTPUT.episode + names * OUTPUT.name,
  }
}

/** The calls that carry the text. A wrapper is taken to use Graphiti's defaults, as the REST server does. */
function upstreamReading(text: number, names: number, kind: ServerKind): number {
  const untyped = UPSTREAM.entities + UPSTREAM.facts + 2 * text + (names && UPSTREAM.matching + text)
  if (kind !== 'mcp') return untyped
  return untyped + UPSTREAM.entityTypes + names * TYPED_SHARE * (UPSTREAM.attributes + text)
}

/** One call for entities, and one for facts if there are entities. The context is the end of one episode. */
function builtinReading(text: number, names: number, earlier: number): number {
  return (names ? 2 : 1) * (BUILTIN.prompt + text + (earlier && Math.min(text, BUILTIN.longestContext)))
}
