import { UserError } from '../../../shared/errors.ts'
import type { Problem } from '../../../shared/problem.ts'

/**
 * `refused` is about one request, such as an episode that is too large. The others are about the server.
 * `starting` is the built-in server while it is not up, which its supervisor reports.
 */
export type Fault = 'starting' | 'unreachable' | 'busy' | 'unauthorized' | 'wrong-server' | 'refused' | 'failing'

export class GraphitiError extends UserError {
  readonly fault: Fault
  readonly remedy: string
  /** False when the server surely did not accept the request, so that it is safe to send again. */
  readonly mayHaveArrived: boolean

  constructor(fault: Fault, message: string, remedy: string, mayHaveArrived = false) {
    super(message)
    this.fault = fault
    this.remedy = remedy
    this.mayHaveArrived = mayHaveArrived
  }

  get problem(): Omit<Problem, 'since'> {
    const healsByItself = ['starting', 'unreachable', 'busy'].includes(this.fault)
    return {
      code: `graphiti.${this.fault}`,
      severity: healsByItself ? 'offline' : 'attention',
      message: this.message,
      remedy: this.remedy,
      action: this.fault === 'unauthorized' || this.fault === 'wrong-server' ? 'settings' : 'retry',
    }
  }
}

export const CHECK_ADDRESS = 'Check the Graphiti address in the settings (GRAPHITI_API_URL).'
export const SEE_SERVER_LOG = "Look at the server's log, and check that its database is running."

/** A server's own words, fit for one line of a message. Later lines of a validation error quote the input. */
export function firstLine(text: string): string {
  return text
    .trim()
    .slice(0, 200)
    .split(/\p{Cc}/u, 1)
    .join('')
}

/** Waits for the check that precedes a send. However it fails, the episode itself has not left and is not to blame. */
export async function beforeText(check: Promise<unknown>): Promise<void> {
  try {
    await check
  } catch (error) {
    if (!(error instanceof GraphitiError)) throw error
    throw new GraphitiError(error.fault === 'refused' ? 'wrong-server' : error.fault, error.message, error.remedy)
  }
}
