import { delivery } from '../../shared/api/delivery.ts'
import { history } from '../../shared/api/history.ts'
import type { Call, EngineMethod } from '../../shared/api/index.ts'
import type { Method } from '../../shared/api/method.ts'
import { overview, projects } from '../../shared/api/overview.ts'
import { recall } from '../../shared/api/recall.ts'
import { repair } from '../../shared/api/repair.ts'
import { checks, settings } from '../../shared/api/settings.ts'
import { usage } from '../../shared/api/usage.ts'
import { UsageError } from '../../shared/errors.ts'
import type { Context } from './context.ts'
import { freshen } from './freshen.ts'
import type { Handlers } from './handlers/types.ts'
import { validate } from './validate.ts'

interface Area {
  table: Record<string, Method>
  load(): Promise<{ handlers: unknown }>
}
type Handler = (context: Context, input: unknown) => unknown

/** Pairs a part of the table with its handlers, which load on first use so that a short command stays short. */
function area<Table extends Record<string, Method>>(
  table: Table,
  load: () => Promise<{ handlers: Handlers<Table> }>,
): Area {
  return { table, load }
}

const AREAS = [
  area(overview, () => import('./handlers/overview.ts')),
  area(projects, () => import('./handlers/projects.ts')),
  area(settings, () => import('./handlers/settings.ts')),
  area(checks, () => import('./handlers/checks.ts')),
  area(delivery, () => import('./handlers/delivery.ts')),
  area(history, () => import('./handlers/history.ts')),
  area(usage, () => import('./handlers/usage.ts')),
  area(repair, () => import('./handlers/repair.ts')),
  area(recall, () => import('./handlers/recall.ts')),
]

/** These need no history, or must act before any is read. */
const SKIP_CATCH_UP = new Set([...Object.keys({ ...settings, ...checks }), 'connect', 'exclude', 'pause', 'resume'])

/** These tell how far a first sync has come. */
const NEVER_WAIT = new Set(Object.keys(overview))

/** The window asks again as the history comes in. A command asks `once`. */
export async function callMethod(context: Context, name: string, input: unknown, once = false): Promise<unknown> {
  const found = AREAS.find(({ table }) => Object.hasOwn(table, name))
  if (!found) throw new UsageError(`There is no method named ${name}.`)
  const valid = validate(found.table[name]!.input, input, (path) => path || `The input of ${name}`)
  if (!SKIP_CATCH_UP.has(name)) await freshen(context, once && !NEVER_WAIT.has(name))
  const { handlers } = (await found.load()) as { handlers: Record<string, Handler> }
  return handlers[name]!(context, valid)
}

export function createApi(context: Context, { once = false } = {}): Call<EngineMethod> {
  return ((name, input) => callMethod(context, name, input, once)) as Call<EngineMethod>
}
