import type * as z from 'zod/mini'
import type { delivery } from './delivery.ts'
import type { desktop } from './desktop.ts'
import type { history } from './history.ts'
import type { Method } from './method.ts'
import type { overview, projects } from './overview.ts'
import type { recall } from './recall.ts'
import type { repair } from './repair.ts'
import type { checks, settings } from './settings.ts'
import type { usage } from './usage.ts'

type EngineTable = typeof overview &
  typeof projects &
  typeof settings &
  typeof checks &
  typeof delivery &
  typeof history &
  typeof usage &
  typeof repair &
  typeof recall
type Table = EngineTable & typeof desktop

export type EngineMethod = keyof EngineTable
export type MethodName = keyof Table
export type Input<Name extends MethodName> = z.input<Table[Name]['input']>
export type Output<Name extends MethodName> = Table[Name] extends Method<z.ZodMiniType, infer Result> ? Result : never

export type Call<Names extends MethodName = MethodName> = <Name extends Names>(
  name: Name,
  input: Input<Name>,
) => Promise<Output<Name>>

/** How a call's result crosses IPC or HTTP, where an exception would lose its message. */
export type Reply = { value: unknown } | { error: string }

/**
 * What the preload script gives the window as `window.bridge`. In a browser there is none: calls are
 * `POST /api/<name>` answered with a `Reply`, and `GET /events` is an event stream with a message per change.
 * Both want `Authorization: Bearer <token>`; the page finds the token in its address, as `?token=`.
 */
export interface Bridge {
  call(name: MethodName, input: unknown): Promise<Reply>
  /** Anything that the API returns may have changed. Returns the function that unsubscribes. */
  onChange(listener: () => void): () => void
  /** The tray asks for a route, as in `openWindow`. */
  onNavigate(listener: (route: string) => void): () => void
  /** The path of a dropped file or folder. */
  pathOf(file: File): string
}
