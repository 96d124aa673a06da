import * as z from 'zod/mini'
import { directory, limit, takes } from './method.ts'

export interface Entity {
  id: string
  /** Empty where the server gives only ids. */
  name: string
}

export interface Fact {
  id: string
  text: string
  from: Entity
  to: Entity
  validAt: number | null
  /** When it stopped holding. */
  invalidAt: number | null
  /** The text of the fact that replaced it, where known. */
  replacedBy: string | null
  sources: { session: string; title: string; turn: string }[]
}

export interface Facts {
  facts: Fact[]
  /** Whether `neighbours` works with this server. */
  hasGraph: boolean
}

export interface ConfigChange {
  file: string
  /** A unified diff; empty when there is nothing to change. */
  diff: string
  applied: boolean
}

export const recall = {
  facts: takes(() => ({ directory, query: z.string().check(z.maxLength(2000)), limit: limit(30) })).returns<Facts>(),
  neighbours: takes(() => ({ directory, entity: z.string() })).returns<Facts>(),
  /** Adds recall to OpenCode's config, or removes it. */
  connect: takes(() => ({
    remove: z._default(z.boolean(), false),
    dryRun: z._default(z.boolean(), false),
  })).returns<ConfigChange>(),
}
