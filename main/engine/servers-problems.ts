import { messageOf } from '../../shared/errors.ts'
import { count } from '../../shared/format.ts'
import { clearProblem, type NewProblem, raiseProblem } from '../memory/problems.ts'
import type { Sqlite } from '../memory/sqlite.ts'
import { failedWith, type Server, ServerError } from '../opencode/server/link.ts'

const FAILURES = {
  unreachable: {
    severity: 'offline',
    remedy: 'Start it, or correct OPENCODE_API_URL. What it does meanwhile is read when it is back.',
  },
  password: {
    severity: 'attention',
    remedy: 'Give its password in the settings, or set OPENCODE_SERVER_PASSWORD and OPENCODE_SERVER_USERNAME.',
  },
  absent: { severity: 'attention', remedy: 'Use the address that `opencode serve` prints when it starts.' },
  reply: { severity: 'attention', remedy: 'Check the address, and any proxy in front of the server.' },
  unstored: { severity: 'attention', remedy: 'Check the disk of the memory file. It is tried again by itself.' },
} as const

/** Undefined where it is no problem: the default port may be closed, or be any other program's. */
export function serverProblem({ url, optional }: Server, error: unknown): NewProblem | undefined {
  if (!(error instanceof ServerError)) {
    const message = `The sessions of ${url} cannot be stored: ${messageOf(error)}.`
    return { code: `opencode.unstored:${url}`, message, ...FAILURES.unstored }
  }
  if (optional && !failedWith(error, 'password')) return undefined
  const { severity, remedy } = FAILURES[error.kind]
  const message = `The OpenCode server at ${url} ${error.message}.`
  // A server on this computer has its sessions in a store that is read anyway.
  return {
    code: `opencode.${error.kind}:${url}`,
    severity: optional ? 'notice' : severity,
    message,
    remedy,
    action: 'settings',
  }
}

export function setServerProblem(memory: Sqlite, { url }: Server, problem: NewProblem | undefined): void {
  for (const code of Object.keys(FAILURES).map((kind) => `opencode.${kind}:${url}`)) {
    if (code !== problem?.code) clearProblem(memory, code)
  }
  if (problem) raiseProblem(memory, problem)
}

export function setSessionsProblem(memory: Sqlite, { url }: Server, faults: [session: string, fault: string][]): void {
  const code = `opencode.sessions:${url}`
  if (!faults[0]) return clearProblem(memory, code)
  const [session, fault] = faults[0]
  raiseProblem(memory, {
    code,
    severity: 'attention',
    message: `${count(faults.length, 'session')} of ${url} cannot be read whole. For ${session}, ${fault}.`,
    remedy: 'The others are read, and this is tried again. On the server’s own machine, its store can be read instead.',
  })
}

export function dropProblemsExcept(memory: Sqlite, servers: Server[]): void {
  for (const [code] of memory.tuples<[string]>("SELECT code FROM problem WHERE code GLOB 'opencode.*:http*'")) {
    if (!servers.some(({ url }) => code.endsWith(`:${url}`))) clearProblem(memory, code)
  }
}
