import { pathToFileURL } from 'node:url'
import { Sqlite } from '../../main/memory/sqlite.ts'

/** The rest is login tokens, share secrets and the event log, which no tool under test reads. */
const COPIED =
  /^(project|project_directory|session|session_v2|message|part|session_message|event_sequence|todo|kv|\w*migrations?)$/

/** The same schema, with the rows of the conversation tables. The original is opened read-only. */
export function copyConversations(original, path) {
  const copy = new Sqlite(path)
  copy.exec('PRAGMA journal_mode = OFF; PRAGMA foreign_keys = OFF')
  copy.run('ATTACH ? AS original', `${pathToFileURL(original).href}?mode=ro`)
  copy.snapshot(() => {
    const schema = copy.all(
      "SELECT type, name, sql FROM original.sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*' ORDER BY type != 'table'",
    )
    for (const { sql } of schema) copy.exec(sql)
    for (const { name } of schema.filter(({ type, name }) => type === 'table' && COPIED.test(name))) {
      copy.exec(`INSERT INTO main.${name} SELECT * FROM original.${name}`)
    }
  })
  copy.exec('DETACH original; PRAGMA journal_mode = WAL')
  copy.close()
}

const hasTable = (db, name) => Boolean(db.value('SELECT 1 FROM sqlite_schema WHERE name = ?', name))

/** Milliseconds that SQLite takes to parse every stored message and part, and do nothing else. */
export function bareParse(path) {
  const db = new Sqlite(path, { readOnly: true })
  const started = performance.now()
  for (const table of ['message', 'part', 'session_message'].filter((name) => hasTable(db, name))) {
    db.value(`SELECT count(json_extract(data, '$.type')) FROM ${table}`)
  }
  const ms = performance.now() - started
  db.close()
  return ms
}

let serial = 0

/** Writes a new session into the working copy as OpenCode would, in the newest format that the store has. */
export function newSession(path) {
  const db = new Sqlite(path)
  db.exec('PRAGMA synchronous = NORMAL')
  const v2 = hasTable(db, 'session_v2')
  const sessions = v2 ? 'session_v2' : 'session'
  const counted = hasTable(db, 'event_sequence')
  const newId = (prefix) => `${prefix}_bench${String(++serial).padStart(9, '0')}`
  const insert = (table, row) =>
    db.run(`INSERT INTO ${table} (${Object.keys(row).join()}) VALUES (:${Object.keys(row).join(', :')})`, row)
  const id = newId('ses')
  const like = db.get(`SELECT * FROM ${sessions} WHERE parent_id IS NULL ORDER BY time_updated DESC`)
  insert(sessions, {
    ...like,
    id,
    title: 'Benchmark',
    revert: null,
    time_created: Date.now(),
    time_updated: Date.now(),
  })
  if (counted) insert('event_sequence', { aggregate_id: id, seq: 0 })

  const commit = (write) =>
    db.transaction(() => {
      if (counted) db.run('UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?', id)
      return write()
    })
  const row = (prefix, time, data) => ({
    id: newId(prefix),
    session_id: id,
    time_created: time,
    time_updated: time,
    data: JSON.stringify(data),
  })
  const spent = { cost: 0, tokens: { input: 100, output: 10, reasoning: 0, cache: { read: 0, write: 0 } } }

  /** Adds a message with one text, and returns its id and the function that rewrites the text. */
  function say(role, text, time, { parentID, done = true } = {}) {
    const answer = role === 'assistant' && { ...spent, ...(done && { finish: 'stop' }) }
    const times = { time: { created: time, ...(answer && done && { completed: time }) } }
    const model = { providerID: 'bench', id: 'model' }
    const content = v2
      ? (text) => (answer ? { ...times, ...answer, model, content: [{ type: 'text', text }] } : { ...times, text })
      : (text) => ({ type: 'text', text })
    const message = row(
      'msg',
      time,
      v2 ? content(text) : { role, parentID, ...times, ...answer, providerID: 'bench', modelID: 'model' },
    )
    const holder = v2
      ? { ...message, type: role, seq: serial }
      : { ...row('prt', time, content(text)), message_id: message.id }
    const table = v2 ? 'session_message' : 'part'
    if (!v2) insert('message', message)
    insert(table, holder)
    db.run(`UPDATE ${sessions} SET time_updated = ? WHERE id = ?`, time, id)
    const rewrite = (next) =>
      commit(() =>
        db.run(
          `UPDATE ${table} SET data = ?, time_updated = ? WHERE id = ?`,
          JSON.stringify(content(next)),
          Date.now(),
          holder.id,
        ),
      )
    return { id: message.id, rewrite }
  }
  const exchange = (text, time, done) =>
    say('assistant', text, time + 1, { parentID: say('user', `Question ${serial}`, time).id, done })

  return {
    /** A prompt and its final answer, in one commit. */
    addTurn: (answer, time = Date.now() - 1) => void commit(() => exchange(answer, time, true)),
    /** Starts an answer that never ends, and returns the function that writes its text so far. */
    stream: () => commit(() => exchange('', Date.now() - 1, false)).rewrite,
    close: () => db.close(),
  }
}
