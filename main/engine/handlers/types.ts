import type * as z from 'zod/mini'
import type { Method } from '../../../shared/api/method.ts'
import type { Context } from '../context.ts'

/** One function for each row of a part of the API table. It gets validated input, in whichever process called. */
export type Handlers<Table> = {
  [Name in keyof Table]: Table[Name] extends Method<infer Input, infer Output>
    ? (context: Context, input: z.output<Input>) => Output | Promise<Output>
    : never
}
