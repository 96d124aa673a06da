import type { Reply } from '../../shared/api/index.ts'
import { messageOf, UserError } from '../../shared/errors.ts'

/** Turns a call into what crosses to the window. A bug also leaves its stack on stderr. */
export async function replyTo(call: () => unknown): Promise<Reply> {
  try {
    return { value: await call() }
  } catch (error) {
    if (!(error instanceof UserError)) console.error(error)
    return { error: messageOf(error) }
  }
}
