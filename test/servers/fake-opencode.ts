import { onTestFinished } from 'vitest'
import { listen } from '../support/fake-graphiti/listen.ts'
import { newId, tick } from '../support/store.ts'

const WEB_PAGE = '<!doctype html><title>OpenCode</title>'

/**
 * The read routes of OpenCode 1.x, for injecting what the real one cannot be made to do. `lacks` names routes that it
 * answers with a web page; `intercept` may answer in its place, and says whether it did.
 */
export async function fakeOpenCode({ password = '', lacks = [] as string[], version = '1.19.5' } = {}) {
  const sessions = new Map()
  const streams = new Set<{ response; directory: string | null }>()
  const requests: { path: string; query: URLSearchParams; authorization?: string; time: number }[] = []

  function answer(request, response) {
    const { pathname: path, searchParams: query } = new URL(request.url, 'http://localhost')
    const { authorization } = request.headers
    requests.push({ path, query, authorization, time: performance.now() })
    if (fake.intercept(path, response)) return
    if (password && authorization !== `Basic ${Buffer.from(`opencode:${password}`).toString('base64')}`) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="Secure Area"' }).end()
    }
    const json = (body, status = 200, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
    const [, id, rest] = /^\/session\/([^/]+)(.*)/.exec(path) ?? []
    const route = id ? `/session/:id${rest}` : path
    const directory = decodeURIComponent(query.get('directory') ?? '')

    switch (lacks.includes(route) ? '' : route) {
      case '/global/health':
        return json({ healthy: true, version })
      case '/global/event':
      case '/event':
        return subscribe(response, route === '/event' ? directory : null)
      case '/experimental/session':
      case '/session': {
        const listed = [...sessions.values()]
          .map(({ info }) => info)
          .filter((info) => route !== '/session' || info.directory === directory)
          .filter((info) => info.time.updated >= Number(query.get('start')))
        return json(listed.sort((a, b) => b.time.updated - a.time.updated).slice(0, Number(query.get('limit') ?? 100)))
      }
      case '/session/:id':
        return sessions.has(id) ? json(sessions.get(id).info) : json({}, 404)
      case '/session/:id/message': {
        if (!sessions.has(id)) return json({}, 404)
        const { messages } = sessions.get(id)
        const end = Number(query.get('before') ?? messages.length)
        const start = Math.max(0, end - Number(query.get('limit') ?? end))
        const cursor = start && !lacks.includes('cursors') ? { 'x-next-cursor': start } : {}
        return json(messages.slice(start, end), 200, cursor)
      }
      default:
        return response.writeHead(200, { 'content-type': 'text/html' }).end(WEB_PAGE)
    }
  }

  function subscribe(response, directory) {
    const stream = { response, directory }
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
    response.on('close', () => streams.delete(stream))
    streams.add(stream)
  }

  function emit(directory, type, properties) {
    for (const stream of fake.silent ? [] : streams) {
      const payload = { type, properties }
      if (stream.directory !== null && stream.directory !== directory) continue
      stream.response.write(`data: ${JSON.stringify(stream.directory ? payload : { directory, payload })}\n\n`)
    }
  }

  function session({ directory = '/remote/shop', time = tick(), id = newId('ses'), messages = [], ...rest } = {}) {
    const info = {
      id,
      directory,
      projectID: 'global',
      title: 'A session',
      time: { created: time, updated: time },
      ...rest,
    }
    sessions.set(id, { info, messages })
    const tell = (type, properties = {}) => emit(directory, type, { sessionID: id, ...properties })
    function add(role, text, more = {}) {
      const message = {
        id: newId('msg'),
        sessionID: id,
        role,
        time: { created: (info.time.updated = tick()) },
        ...more,
      }
      messages.push({ info: message, parts: [{ type: 'text', text }] })
      return message
    }
    /** Begins a turn, and returns the function that ends it. */
    function begin(prompt, reply = 'Done.') {
      const asked = add('user', prompt)
      tell('session.status', { status: { type: 'busy' } })
      const answered = add('assistant', reply, { parentID: asked.id, providerID: 'scripted', modelID: 'coder' })
      return (ending: object = { finish: 'stop' }) => {
        Object.assign(answered, ending).time.completed = tick()
        tell('message.updated', { info: answered })
      }
    }
    return {
      id,
      messages,
      tell,
      begin,
      turn(prompt) {
        begin(prompt)()
        tell('session.status', { status: { type: 'idle' } })
      },
      update: (changes) => tell('session.updated', { info: Object.assign(info, changes) }),
      delete: () => (sessions.delete(id), tell('session.deleted', { info })),
    }
  }

  let server = await listen(answer)
  onTestFinished(() => server.stop())
  const fake = {
    url: server.url,
    requests,
    sessions,
    streams,
    session,
    /** Keeps its streams open and sends nothing. */
    silent: false,
    intercept: (_path: string, _response): unknown => false,
    asked: (path: string) => requests.filter((request) => request.path === path),
    send: (text: string) => streams.forEach(({ response }) => response.write(text)),
    stop: () => server.stop(),
    async start() {
      server = await listen(answer, server.port)
    },
  }
  return fake
}

/** Writes the same text for as long as anybody reads. */
export function flood(response, text: string) {
  const more = () => response.destroyed || response.write(text, () => setImmediate(more))
  more()
}
