import type { Hit, history, Transcript } from '../../../shared/api/history.ts'
import type { Scope } from '../../../shared/api/usage.ts'
import { UsageError, UserError } from '../../../shared/errors.ts'
import { filterOf, storesOf, visibleSession } from '../../history/scope.ts'
import { countSessions, listSessions, summarizeProjects } from '../../memory/browse.ts'
import type { FoundSession } from '../../memory/find-session.ts'
import { locateProject, projectById } from '../../memory/projects.ts'
import { search, type SearchOptions } from '../../memory/search.ts'
import { turnsOfSession } from '../../memory/turns.ts'
import { folderKey } from '../../opencode/folders.ts'
import type { Context } from '../context.ts'
import { absolutePath } from '../paths.ts'
import type { Handlers } from './types.ts'

const FIELDS: Record<string, NonNullable<SearchOptions['fields']>> = {
  any: ['title', 'prompt', 'answer', 'tool'],
  user: ['prompt'],
  assistant: ['answer', 'tool'],
  title: ['title'],
  text: ['prompt', 'answer'],
  tool: ['tool'],
  reasoning: [],
}

export const handlers: Handlers<typeof history> = {
  dbs: async (context, scope) => (await import('../../history/list-stores.ts')).listStores(context, scope),

  historyProjects: (context, { offset, limit, ...scope }) =>
    summarizeProjects(context.memory, filterOf(context, scope)).slice(offset, offset + limit),

  async search(context, { query, role, type, tools, anyWord, offset, limit, ...scope }) {
    const filter = filterOf(context, scope)
    const fields = FIELDS[role ?? 'any']!.filter((field) => FIELDS[type ?? 'any']!.includes(field))
    const indexed = (page: { offset: number; limit: number }) =>
      search(context.memory, { query, anyWord, fields, ...filter, ...page }).map(
        ({ projectId: _project, turnId: _turn, ...hit }): Hit => hit,
      )
    const types = ['tool', 'reasoning'].filter((each) => each === (type ?? each) && role !== 'user')
    if (!(tools || type === 'reasoning') || !types.length) return indexed({ offset, limit })
    if (anyWord) throw new UsageError('Tool output and reasoning are scanned for all of the words, not for any.')

    const ranked = indexed({ offset: 0, limit: offset + limit })
    const { scanStores } = await import('../../history/scan.ts')
    const found = ranked.map((hit) => hit.turn)
    const scanned = await scanStores(context, { ...scope, query, types, filter, found, limit: offset + limit })
    // The two kinds have no score in common, so they take turns.
    const longer = ranked.length > scanned.length ? ranked : scanned
    return longer.flatMap((_, at) => [ranked[at] ?? [], scanned[at] ?? []].flat()).slice(offset, offset + limit)
  },

  sessions: (context, { sort, offset, limit, ...scope }) =>
    listSessions(context.memory, filterOf(context, scope), { sort, offset, limit }),

  countSessions: (context, scope) => countSessions(context.memory, filterOf(context, scope)),

  transcript: (context, input) => transcriptOf(context, visibleSession(context, input), input),

  messages: async (context, input) =>
    (await import('../../history/details.ts')).messagesOf(context, visibleSession(context, input), input),

  parts: async (context, input) =>
    (await import('../../history/details.ts')).partsOf(context, visibleSession(context, input), input),

  async inspect(context, input) {
    const found = visibleSession(context, input)
    const { session, resumeCommand, turns } = await transcriptOf(context, found, input)
    const { usageOf } = await import('../../memory/usage.ts')
    const { activityOf } = await import('../../history/activity.ts')
    const { totals, rows } = await usageOf(context.memory, 'model', { session: session.id })
    const delivery = { queued: 0, sent: 0, confirmed: 0, parked: 0 }
    for (const turn of turns) if (turn.delivery) delivery[turn.delivery]++
    const childFilter = { ...filterOf(context, {}), parent: session.id }
    return {
      session,
      source: found.source,
      resumeCommand,
      usage: totals,
      models: rows,
      ...(await activityOf(context, found, input)),
      children: listSessions(context.memory, childFilter, { sort: 'created', limit: -1 }),
      delivery,
    }
  },

  latest(context, { directory, project, db, channel }) {
    const here = directory === undefined ? undefined : absolutePath(directory, context.env)
    const located = here && locateProject(context.memory, here)
    if (here && !located) return null
    const usual = (db ?? channel) === undefined && storesOf(context, {}).some((store) => store.channel === 'latest')
    const filter = filterOf(context, {
      project: project ?? here,
      // From a subfolder OpenCode looks only beneath it; from the top, at the whole project.
      directory: located && folderKey(located.directory) === folderKey(here) ? undefined : here,
      db,
      channel: usual ? 'latest' : channel,
    })
    return listSessions(context.memory, { ...filter, subagent: false, deleted: false }, { limit: 1 })[0] ?? null
  },

  async resumeSession(context, input) {
    const session = visibleSession(context, input)
    if (session.deleted)
      throw new UserError(`${session.opencodeId} was deleted in OpenCode. \`export\` still shows it.`)
    return resumeIn(context, session, input)
  },
}

async function resumeIn(context: Context, session: FoundSession, input: Scope & { fork?: boolean }) {
  const { resumeOf } = await import('../../history/resume.ts')
  const source = (input.db ?? input.channel) === undefined ? undefined : storesOf(context, input)[0]?.path
  return resumeOf(context, session, { fork: input.fork, source })
}

async function transcriptOf(context: Context, session: FoundSession, scope: Scope): Promise<Transcript> {
  const { turnStates } = await import('../../graphiti/report.ts')
  const { command } = await resumeIn(context, session, scope)
  const turns = turnsOfSession(context.memory, session.id)
  const states = turnStates(context, projectById(context.memory, session.projectId)!, turns)
  return {
    session: listSessions(context.memory, { session: session.opencodeId }, { limit: 1 })[0]!,
    resumeCommand: command,
    turns: turns.map(({ id: _id, ...turn }, at) => ({ ...turn, delivery: states[at] ?? null })),
  }
}
