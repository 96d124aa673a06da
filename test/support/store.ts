import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { onTestFinished } from 'vitest'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { currentId, repositoryAt, sha1 } from '../../main/opencode/repository.ts'

export type Version = '1.1.65' | '1.2.27' | '1.17.19' | '1.19.5' | '2.2.5' | '1.19.5-then-2.2.5'

const fixture = (name) => gunzipSync(readFileSync(join(import.meta.dirname, '../fixtures/opencode', `${name}.gz`)))

/** By scenario: the session's `id`, its `directory`, and its `messages` as the real server returned them. */
export function recordedSessions(version: Version = '1.19.5') {
  return JSON.parse(fixture(`${version.split('-')[0]}.http.json`).toString())
}

/** Puts a store that the real OpenCode wrote into a home. Returns its path. */
export function recordedStore(home, version: Version = '1.19.5', name = 'opencode.db') {
  const path = join(home.opencodeData, version === '1.1.65' ? 'storage' : name)
  if (version !== '1.1.65') writeFileSync(path, fixture(`${version}.db`))
  else {
    for (const [file, content] of Object.entries(JSON.parse(fixture('1.1.65.tree.json').toString()))) {
      mkdirSync(dirname(join(path, file)), { recursive: true })
      writeFileSync(join(path, file), JSON.stringify(content))
    }
  }
  return path
}

let lastTime = 0
let serial = 0
/** The time now, but never the same twice. */
export const tick = () => (lastTime = Math.max(lastTime + 1, Date.now()))
export const newId = (prefix) => `${prefix}_${String(++serial).padStart(6, '0')}${sha1(`${serial}`).slice(0, 20)}`

export function insert(db, table, row) {
  const names = Object.keys(row)
  db.run(`INSERT INTO ${table} (${names.join()}) VALUES (${names.map(() => '?').join()})`, ...Object.values(row))
}

/**
 * An empty store with the schema of 1.19.5, written to as OpenCode writes. It is closed when the test ends.
 *
 *     const session = testStore(home).session({ directory: '/code/shop', title: 'Prices' })
 *     session.turn('Floats or cents?', 'Cents.')
 */
export function testStore(home, name = 'opencode.db') {
  const store = makeStore(home, name)
  onTestFinished(store.close)
  return store
}

export function makeStore(home, name = 'opencode.db') {
  const path = recordedStore(home, '1.19.5', name)
  const db = new Sqlite(path)
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; DELETE FROM project; DELETE FROM event_sequence')
  return { path, db, session: (options = {}) => addSession(db, options), close: () => db.close() }
}

/** OpenCode's id for a folder. One that is no repository on this disk passes for one, unless `project` says `global`. */
function projectOf(directory) {
  const repository = repositoryAt(directory)
  return { project: (repository && currentId(repository)) ?? sha1(directory), worktree: repository?.root ?? directory }
}

/** Options: `directory`, `title`, `id`, `parent` (an id), `time`, `project` (OpenCode's id, or `global`), `worktree`. */
function addSession(db, options) {
  const { directory = '/home/dev/code/shop', title = 'A session', id = newId('ses'), parent = null } = options
  const { project, worktree, time } = { ...projectOf(directory), time: tick(), ...options }
  const times = { time_created: time, time_updated: time }
  db.transaction(() => {
    db.run(
      "INSERT OR IGNORE INTO project (id, worktree, vcs, time_created, time_updated, sandboxes) VALUES (?, ?, ?, ?, 0, '[]')",
      ...(project === 'global' ? [project, '/', null] : [project, worktree, 'git']),
      tick(),
    )
    insert(db, 'session', {
      id,
      project_id: project,
      parent_id: parent,
      slug: '',
      directory,
      title,
      version: '',
      ...times,
    })
    insert(db, 'event_sequence', { aggregate_id: id, seq: 0 })
  })
  return sessionWriter(db, id, { directory, title, project, worktree })
}

export function toolPart({ tool = 'bash', input = {}, output = '', error, ...metadata }) {
  const status = metadata.running ? 'running' : error ? 'error' : 'completed'
  return { type: 'tool', tool, callID: newId('call'), state: { status, input, output, error, metadata } }
}

export function sessionWriter(db, id, options = {}) {
  const { directory } = options
  let lastPrompt
  const write = (work) =>
    db.transaction(() => {
      db.run('UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?', id)
      return work()
    })
  const messageIds = () => db.tuples('SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id', id).flat()
  const set = (column, value) => write(() => db.run(`UPDATE session SET ${column} = ? WHERE id = ?`, value, id))
  const undoMark = () => db.value("SELECT revert ->> 'messageID' FROM session WHERE id = ?", id)

  /** A part may be given as a string, which is stored as it is. */
  function part(message, data) {
    const row = { id: newId('prt'), message_id: message, session_id: id, time_created: 0, time_updated: 0 }
    write(() => insert(db, 'part', { ...row, data: typeof data === 'string' ? data : JSON.stringify(data) }))
    return row.id
  }

  function message(info, parts) {
    const messageId = newId('msg')
    const times = { time_created: info.time.created, time_updated: info.time.created }
    write(() => {
      insert(db, 'message', { id: messageId, session_id: id, ...times, data: JSON.stringify(info) })
      for (const data of parts) part(messageId, data)
      db.run('UPDATE session SET time_updated = max(time_updated, ?) WHERE id = ?', info.time.created, id)
    })
    return messageId
  }

  /** Like OpenCode, it first deletes what an undo has hidden. */
  function prompt(text, { time = tick(), parts = [{ type: 'text', text }] } = {}) {
    const ids = messageIds()
    const mark = undoMark()
    if (mark) {
      for (const undone of ids.slice(ids.indexOf(mark))) db.run('DELETE FROM message WHERE id = ?', undone)
      set('revert', null)
    }
    return (lastPrompt = message({ role: 'user', time: { created: time } }, parts))
  }

  /** One model call. Options: `tools`, `time`, `model`, `cost`, `tokens`, `running`, `error`, and any other field. */
  function respond(text, { tools = [], time = tick(), model = 'scripted/coder-1', running = false, ...rest } = {}) {
    const [providerID, modelID] = model.split(/\/(.*)/)
    const end = running ? {} : { finish: tools.length ? 'tool-calls' : 'stop' }
    const tokens = { input: 100, output: 10, reasoning: 0, cache: { read: 0, write: 0 }, ...rest.tokens }
    const info = { role: 'assistant', parentID: lastPrompt, providerID, modelID, cost: 0.01, ...end, ...rest, tokens }
    const parts = [{ type: 'step-start' }, ...(text ? [{ type: 'text', text }] : []), ...tools.map(toolPart)]
    return message({ ...info, time: { created: time, completed: running ? undefined : time } }, parts)
  }

  return {
    id,
    directory,
    part,
    message,
    prompt,
    respond,
    /** A whole turn. `tools` (`{tool, input, output, exit, error}`) run in a call of their own, which costs nothing. */
    turn(text, answer = 'Done.', { tools = [], time, ...rest } = {}) {
      const at = (step) => (time === undefined ? tick() : time + step)
      return write(() => {
        const messageId = prompt(text, { time: at(0) })
        if (tools.length)
          respond('', { tools, time: at(1), model: rest.model, cost: 0, tokens: { input: 0, output: 0 } })
        respond(answer, { time: at(2), ...rest })
        return messageId
      })
    },
    /** Ends a call that was left `running`. */
    complete(messageId, text, fields = { finish: 'stop' }) {
      write(() => {
        if (text) part(messageId, { type: 'text', text })
        const patch = JSON.stringify({ time: { completed: tick() }, ...fields })
        db.run('UPDATE message SET data = json_patch(data, ?) WHERE id = ?', patch, messageId)
      })
    },
    /** Hides the last turn that is not hidden yet. */
    undo() {
      const ids = messageIds()
      const visible = undoMark() ? ids.slice(0, ids.indexOf(undoMark())) : ids
      const messageID = visible.findLast(
        (each) => db.value("SELECT data ->> 'role' FROM message WHERE id = ?", each) === 'user',
      )
      if (messageID) set('revert', JSON.stringify({ messageID }))
    },
    redo: () => set('revert', null),
    rename: (title) => set('title', title),
    archive: () => set('time_archived', tick()),
    set,
    delete: () => db.run('DELETE FROM session WHERE id = :id OR parent_id = :id', { id }),
    /** Copies every message under a new id, with its old time. */
    fork: () =>
      db.transaction(() => {
        const fork = addSession(db, { ...options, title: `${options.title} (fork #1)` })
        const copies = new Map()
        for (const original of messageIds()) {
          const info = JSON.parse(db.value('SELECT data FROM message WHERE id = ?', original))
          const parts = db.tuples('SELECT data FROM part WHERE message_id = ? ORDER BY id', original).flat()
          copies.set(original, fork.message({ ...info, parentID: copies.get(info.parentID) }, parts))
        }
        return fork
      }),
  }
}
