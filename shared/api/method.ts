import * as z from 'zod/mini'

export interface Method<Input extends z.ZodMiniType = z.ZodMiniType, Output = unknown> {
  readonly input: Input
  /** Never set: it only carries the type. */
  output?: Output
}

/**
 * Declares one row of the API table. Inputs come from outside and are validated; outputs are ours. A schema is built
 * when it is first used, since a command calls one method and would pay for all.
 */
export function takes<Shape extends z.core.$ZodLooseShape>(shape: () => Shape) {
  let input: z.ZodMiniObject<Shape, z.core.$strict> | undefined
  const method = {
    get input() {
      return (input ??= z.strictObject(shape()))
    },
  }
  return { returns: <Output>(): Method<typeof method.input, Output> => method }
}

/** A folder as typed: `~`, a trailing slash, a subfolder or a worktree all name their project. */
export const directory = z.string().check(z.trim(), z.minLength(1, 'must not be empty'), z.maxLength(4096))
/** A session id, or a prefix that only one has. */
export const session = z.string().check(z.trim(), z.minLength(1, 'must not be empty'), z.maxLength(200))
/** Epoch milliseconds. */
export const time = z.number()
export const limit = (fallback: number) => z._default(z.int().check(z.gte(1), z.lte(1_000_000)), fallback)

/** One link of the chain from OpenCode to the graph, as tested. */
export interface Check {
  name: string
  result: 'ok' | 'warning' | 'failed'
  detail: string
  remedy?: string
}
