import { en } from 'zod/locales'
import * as z from 'zod/mini'
import { UsageError } from '../../shared/errors.ts'

/** Parses a value from outside, or says which part is wrong. `describe` gets that part's path and names it. */
export function validate<Schema extends z.ZodMiniType>(
  schema: Schema,
  value: unknown,
  describe: (path: string) => string,
): z.output<Schema> {
  const parsed = z.safeParse(schema, value)
  if (parsed.success) return parsed.data
  const { path, message } = parsed.error.issues[0]!
  throw new UsageError(`${describe(path.join('.'))}${message.startsWith('must') ? '' : ':'} ${message}.`)
}

z.config(en())
