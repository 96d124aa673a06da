import type { OptionName } from '../../../shared/settings.ts'

interface FieldText {
  label: string
  hint?: string
  /** What an empty field means, where that is not the option's default. */
  empty?: string
  kind?: 'password' | 'number'
}

export const FIELDS: Record<OptionName, FieldText> = {
  opencodeUrl: {
    label: 'OpenCode server',
    hint: 'Optional. Sessions on this computer are read without it.',
    empty: 'None',
  },
  opencodeUsername: { label: 'User name' },
  opencodePassword: { label: 'Password', empty: 'None', kind: 'password' },
  opencodeServers: { label: 'Further servers' },
  opencodeHome: { label: 'OpenCode’s data folder', empty: 'The usual place' },
  opencodeDb: { label: 'Only this database', empty: 'Every opencode*.db' },
  graphitiUrl: { label: 'Graphiti address' },
  graphitiApi: { label: 'Kind of server' },
  graphitiKey: { label: 'Bearer token', hint: 'For a server behind a proxy.', empty: 'None', kind: 'password' },
  graphitiReadUrl: { label: 'Confirm through', hint: 'A REST server on the same database.', empty: 'The same server' },
  groupId: { label: 'One group for all projects', empty: 'A group for each project' },
  holdSeconds: { label: 'Hold the newest turn (seconds)', hint: 'Leaves time for an undo.', kind: 'number' },
  confirmSeconds: { label: 'Wait for a read-back (seconds)', empty: 'Adapts to the server', kind: 'number' },
  dailyTokens: {
    label: 'Daily cap (LLM tokens)',
    hint: 'What is over the cap waits for the next day.',
    empty: 'No cap',
    kind: 'number',
  },
  includeToolOutput: { label: 'Send tool output too', hint: 'Clipped, and with secrets masked. It costs more tokens.' },
  recallOtherProjects: {
    label: 'Let recall search other projects',
    hint: 'Otherwise the agent sees only the project it works in.',
  },
  logDays: { label: 'Keep the log for (days)', kind: 'number' },
  llmUrl: { label: 'LLM address', hint: 'OpenAI or compatible. Ollama is http://localhost:11434/v1.' },
  llmModel: { label: 'Model' },
  embedderUrl: { label: 'Embedder address', empty: 'The LLM’s address' },
  embedderModel: { label: 'Embedding model' },
  databaseUrl: { label: 'Neo4j or FalkorDB address', hint: 'To share one graph with a team.', empty: 'Embedded' },
}
