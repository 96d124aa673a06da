import * as z from 'zod/mini'

const text = z.string().check(z.trim())

const httpUrl = z.pipe(
  text.check(
    z.refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), {
      error: 'must be an address such as http://localhost:8000',
      abort: true,
    }),
    z.refine((url) => !new URL(url).password && !new URL(url).username, 'must not hold a user name or password'),
  ),
  z.transform((url) => new URL(url).origin + new URL(url).pathname.replace(/\/+$/, '')),
)

// FalkorDB's text index drops these words, and a group named like one crashes the database process.
const STOP_WORDS =
  /^[_-]*(a|an|and|are|as|at|be|but|by|for|if|in|into|is|it|no|not|of|on|or|such|that|the|their|then|there|these|they|this|to|was|will|with)?[_-]*$/i

export const groupId = text.check(
  z.regex(/^[\w-]{1,100}$/, { error: 'must be 1 to 100 letters, digits, underscores or hyphens', abort: true }),
  z.refine((group) => !STOP_WORDS.test(group), 'must be more than a common English word, which crashes FalkorDB'),
)

const seconds = z.number('must be a number of seconds, from 0 to 86400').check(z.gte(0), z.lte(86_400))

/** Nothing listening there is normal. */
export const DEFAULT_OPENCODE_URL = 'http://127.0.0.1:4096'

/** The values that have one field in the settings screen. `null` means "not set". */
export const options = z.object({
  /** `null` follows no server, only the stores. */
  opencodeUrl: z._default(z.nullable(httpUrl), DEFAULT_OPENCODE_URL),
  opencodeUsername: z._default(text, 'opencode'),
  opencodePassword: z._default(z.nullable(z.string()), null),
  /** Further OpenCode servers, each with its own password. */
  opencodeServers: z._default(
    z.array(z.object({ url: httpUrl, username: z.optional(text), password: z.optional(z.string()) })),
    [],
  ),
  opencodeHome: z._default(z.nullable(text), null),
  opencodeDb: z._default(z.nullable(text), null),
  graphitiUrl: z._default(httpUrl, 'http://localhost:8000'),
  /** `none` keeps memory on this computer: the queue waits and no server is contacted. */
  graphitiApi: z._default(
    z.enum(
      ['detect', 'rest', 'mcp', 'episodes', 'builtin', 'none'],
      'must be detect, rest, mcp, episodes, builtin or none',
    ),
    'detect',
  ),
  graphitiKey: z._default(z.nullable(text), null),
  graphitiReadUrl: z._default(z.nullable(httpUrl), null),
  /** One group for every project. */
  groupId: z._default(z.nullable(groupId), null),
  holdSeconds: z._default(seconds, 0),
  confirmSeconds: z._default(z.nullable(seconds.check(z.positive('must be more than 0 seconds'))), null),
  dailyTokens: z._default(z.nullable(z.int('must be a whole number of tokens, or none').check(z.gte(0))), 10_000_000),
  includeToolOutput: z._default(z.boolean(), false),
  recallOtherProjects: z._default(z.boolean(), false),
  logDays: z._default(z.int().check(z.gte(1)), 30),
  llmUrl: z._default(httpUrl, 'https://api.openai.com/v1'),
  llmModel: z._default(text, 'gpt-4.1-mini'),
  /** Unset, the embedder is at the LLM's address. */
  embedderUrl: z._default(z.nullable(httpUrl), null),
  embedderModel: z._default(text, 'text-embedding-3-small'),
  /** A Neo4j or FalkorDB for the built-in Graphiti to use in place of its embedded one. */
  databaseUrl: z._default(
    z.nullable(
      text.check(
        z.regex(/^(bolt|neo4j|falkor|redis)[\w+]*:\/\/\S+$/i, 'must be an address such as falkor://host:6379'),
      ),
    ),
    null,
  ),
})
export type Options = z.infer<typeof options>
export type OptionName = keyof Options

/** For these options the word `none` stands for `null`. */
export const takesNone = (name: string) => name === 'dailyTokens' || name === 'opencodeUrl'

/** What the user chose for one project. It is found again by identity or by folder, as either can change. */
const projectChoice = z.object({
  identity: z.string(),
  directory: z.string(),
  group: groupId,
  /** Turns that end from this time on are sent. Absent when the project is not connected. */
  connectedAt: z.optional(z.number()),
  paused: z.optional(z.boolean()),
  excluded: z.optional(z.boolean()),
  /** Turns up to this time were forgotten. */
  forgottenAt: z.optional(z.number()),
})
export type ProjectChoice = z.infer<typeof projectChoice>

export const settings = z.extend(options, {
  projects: z._default(z.array(projectChoice), []),
  forgottenSessions: z._default(z.array(z.string()), []),
  /** `true` lasts until resumed; a number is the time at which the pause ends. */
  paused: z._default(z.union([z.boolean(), z.number()]), false),
  /** The LLM key as the system's keyring encrypted it. Only the desktop app can open it. */
  sealedLlmKey: z._default(z.nullable(z.string()), null),
  firstRunDone: z._default(z.boolean(), false),
})
export type Settings = z.infer<typeof settings>

export const VARIABLES = {
  opencodeUrl: 'OPENCODE_API_URL',
  opencodeUsername: 'OPENCODE_SERVER_USERNAME',
  opencodePassword: 'OPENCODE_SERVER_PASSWORD',
  opencodeHome: 'OPENCODE_HOME',
  opencodeDb: 'OPENCODE_DB',
  graphitiUrl: 'GRAPHITI_API_URL',
  graphitiApi: 'GRAPHITI_API',
  graphitiKey: 'GRAPHITI_API_KEY',
  graphitiReadUrl: 'GRAPHITI_READ_URL',
  groupId: 'GRAPHITI_GROUP_ID',
  holdSeconds: 'GRAPHITI_HOLD_SECONDS',
  confirmSeconds: 'GRAPHITI_CONFIRM_SECONDS',
  dailyTokens: 'GRAPHITI_DAILY_TOKENS',
  llmUrl: 'OPENAI_BASE_URL',
  llmModel: 'GRAPHITI_LLM_MODEL',
  embedderUrl: 'GRAPHITI_EMBEDDER_URL',
  embedderModel: 'GRAPHITI_EMBEDDER_MODEL',
  databaseUrl: 'GRAPHITI_DATABASE_URL',
} as const satisfies Partial<Record<OptionName, string>>
