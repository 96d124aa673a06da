/** A failure that the user can act on. Its message names the cause, and is shown without a stack. */
export class UserError extends Error {}

/** A wrong call or a bad setting. The command line exits with 2. */
export class UsageError extends UserError {}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  // fetch says only "fetch failed", and an AggregateError says nothing: the reason is one level down.
  const inner: unknown = error instanceof AggregateError ? error.errors[0] : error.cause
  if (inner === undefined || error instanceof UserError) return error.message
  return [error.message, messageOf(inner)].filter((text) => text && text !== 'fetch failed').join(': ')
}
