import { type Fields, fields, list, text, whole } from '../json.ts'
import type { Message } from '../message.ts'
import { inTimeOrder, normaliseV1 } from '../normalise-v1.ts'
import { normaliseV2 } from '../normalise-v2.ts'
import { type SessionHeader, sessionHeader } from '../session.ts'
import { failedWith, type Link, ServerError } from './link.ts'
import { directoryQuery } from './subscription.ts'

/** The routes of one product line. */
export interface ServerApi {
  /** Empty for a server that does not tell. */
  version: string
  events: string
  /** Throws unless the server still answers. */
  ping(): Promise<unknown>
  /** At least the sessions updated from this time on. `directories` serve a server that cannot list them all. */
  sessions(since: number, directories: string[]): Promise<Listing>
  session(id: string): Promise<SessionHeader | undefined>
  /** At least the messages created from this time on, in order. */
  messages(id: string, from: number): Promise<Message[]>
}

export interface Listing {
  headers: SessionHeader[]
  /** A session that is not among them is not on the server. */
  complete: boolean
}

const PAGE = { sessions: 100, messages: 50 }
const MOST = { sessions: 100_000, messages: 100_000 }

/** Finds out what is listening. Each line answers the other's routes with a web page. */
export async function identify(link: Link): Promise<ServerApi> {
  await link.knock()
  const health = fields(await optional(link, '/global/health'))
  if (health.healthy) return v1(link, text(health.version))
  const info = fields(await optional(link, '/api/info'))
  if (/^\d+\./.test(text(info.version)) && info.pid) return v2(link, text(info.version))
  if (Array.isArray(await optional(link, '/session?limit=1'))) return v1(link, '')
  throw new ServerError('absent', 'does not answer as OpenCode does')
}

/** Undefined for what the server does not have. */
async function optional(link: Link, path: string): Promise<unknown> {
  try {
    return (await link.json(path)).body
  } catch (error) {
    if (failedWith(error, 'absent')) return undefined
    throw error
  }
}

function arrayIn(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new ServerError('reply', 'answers with something other than a list')
  return value
}

function checkCount(amount: number, what: keyof typeof MOST): void {
  if (amount > MOST[what]) throw new ServerError('reply', `lists over ${MOST[what]} ${what}`)
}

const sessionPath = (id: string) => `/session/${encodeURIComponent(id)}`
const isUsable = (header: SessionHeader) => !!header.id && !!header.directory

/** Turns sessions into headers. The top of a repository is not in them, so it asks once for each project. */
function headerReader(link: Link, projectsPath: string) {
  const tops = new Map<unknown, unknown>([['global', '/']])
  return async (sessions: unknown[]): Promise<SessionHeader[]> => {
    const infos = sessions.map(fields)
    for (const { projectID, project } of infos) if (project) tops.set(projectID, fields(project).worktree)
    const unknown = infos.filter((info) => info.projectID && !tops.has(info.projectID))
    if (unknown.length) {
      const projects = list(await optional(link, projectsPath)).map(fields)
      for (const { projectID } of unknown) tops.set(projectID, undefined)
      for (const project of projects) tops.set(project.id, project.worktree ?? project.canonical)
    }
    return infos.map((info) => sessionHeader(info, { worktree: tops.get(info.projectID) })).filter(isUsable)
  }
}

function v1(link: Link, version: string): ServerApi {
  const headersOf = headerReader(link, '/project')
  let listsAll = true

  /** The cursor is a time, and skips the sessions that share it with the last of a page. A wider page misses none. */
  async function widening(path: string): Promise<unknown[]> {
    for (let limit = PAGE.sessions; ; limit *= 10) {
      const page = arrayIn((await link.json(`${path}&limit=${limit}`)).body)
      checkCount(page.length, 'sessions')
      if (page.length < limit) return page
    }
  }

  async function listEverything(start: string): Promise<unknown[] | undefined> {
    try {
      return await widening(`/experimental/session?archived=true&${start}`)
    } catch (error) {
      // Versions that lack a route look for it on the internet, and answer 500 when they are offline.
      const lacksRoute =
        failedWith(error, 'absent') ||
        (failedWith(error, 'reply') && error.status === 500 && /^1\.[01]\./.test(version))
      if (!lacksRoute) throw error
      listsAll = false
      return undefined
    }
  }

  return {
    version,
    events: '/global/event',
    ping: () => optional(link, '/global/health'),
    async sessions(since, directories) {
      const start = `start=${since}`
      const all = listsAll ? await listEverything(start) : undefined
      if (all) return { headers: await headersOf(all), complete: !since }
      const lists = [await widening(`/session?${start}`).catch(unlessRefused)]
      for (const directory of directories) {
        lists.push(await widening(`/session?${directoryQuery(directory)}&${start}`).catch(unlessRefused))
      }
      return { headers: await headersOf(lists.flat()), complete: false }
    },
    session: async (id) => (await headersOf([await optional(link, sessionPath(id))]))[0],
    async messages(id, from) {
      const messages = await newestFirst(from, async (cursor) => {
        const before = cursor ? `&before=${encodeURIComponent(cursor)}` : ''
        const { body, headers } = await link.json(`${sessionPath(id)}/message?limit=${PAGE.messages}${before}`)
        const next = headers.get('x-next-cursor') ?? ''
        // A version without cursors cuts the list short and does not say so.
        const maybeCut = !cursor && !next && arrayIn(body).length === PAGE.messages
        const page = maybeCut ? (await link.json(`${sessionPath(id)}/message`)).body : body
        return { page: normaliseV1(arrayIn(page)), next }
      })
      // A session that was driven through /api has its messages only there.
      if (messages.length || /^(1\.\d\.|$)/.test(version)) return inTimeOrder(messages)
      return messagesOfApi(link, id, from).catch((error: unknown) => {
        if (failedWith(error, 'absent')) return []
        throw error
      })
    },
  }
}

/** A folder that the server does not have has no sessions there. */
function unlessRefused(error: unknown): never[] {
  if (failedWith(error, 'absent') || (failedWith(error, 'reply') && error.status === 400)) return []
  throw error
}

function v2(link: Link, version: string): ServerApi {
  const headersOf = headerReader(link, '/api/project')
  return {
    version,
    events: '/api/event',
    ping: () => link.json('/api/info'),
    async sessions(since) {
      const sessions: unknown[] = []
      for (let cursor = ''; ;) {
        const { rows, next } = await pageOfApi(link, '/api/session', PAGE.sessions, cursor)
        checkCount(sessions.push(...rows), 'sessions')
        if (!next || whole(fields(rows.at(-1)!.time).updated) < since) break
        cursor = next
      }
      return { headers: await headersOf(sessions), complete: !since }
    },
    session: async (id) => (await headersOf([fields(await optional(link, `/api${sessionPath(id)}`)).data]))[0],
    messages: (id, from) => messagesOfApi(link, id, from),
  }
}

/** Newest first. A last page has a cursor too, so it is told by being short. */
async function pageOfApi(
  link: Link,
  path: string,
  size: number,
  cursor: string,
): Promise<{ rows: Fields[]; next: string }> {
  const place = cursor ? `cursor=${encodeURIComponent(cursor)}` : 'order=desc'
  const reply = fields((await link.json(`${path}?limit=${size}&${place}`)).body)
  const rows = arrayIn(reply.data).map(fields)
  return { rows, next: rows.length < size ? '' : text(fields(reply.cursor).next) }
}

function messagesOfApi(link: Link, id: string, from: number): Promise<Message[]> {
  return newestFirst(from, async (cursor) => {
    const { rows, next } = await pageOfApi(link, `/api${sessionPath(id)}/message`, PAGE.messages, cursor)
    return { page: normaliseV2(rows.reverse()), next }
  })
}

/** Pages backwards until it has passed `from`. Each page is in order, and so is the result. */
async function newestFirst(
  from: number,
  read: (cursor: string) => Promise<{ page: Message[]; next: string }>,
): Promise<Message[]> {
  const pages: Message[][] = []
  for (let cursor = ''; ;) {
    const { page, next } = await read(cursor)
    checkCount(pages.push(page) * PAGE.messages, 'messages')
    if (!next || page.some(({ created }) => created && created < from)) return pages.reverse().flat()
    if (next === cursor) throw new ServerError('reply', 'sends the same page again and again')
    cursor = next
  }
}
