import { Sqlite } from '../../main/memory/sqlite.ts'
import { insert, newId, recordedStore, tick } from '../support/store.ts'

/**
 * Does to a 1.x store what the first start of 2.x does: copies sessions and messages to the new tables, keeping their
 * ids and dropping undo marks. Returns a function that adds a turn to a session as 2.x would.
 */
export function migrate(home, db) {
  const recorded = new Sqlite(recordedStore(home, '1.19.5-then-2.2.5', 'schema.sqlite'))
  const tables = recorded.tuples("SELECT sql FROM sqlite_schema WHERE name IN ('session_v2', 'kv')").flat()
  recorded.close()
  let seq = 0
  const add = (id, session, type, data) => {
    const times = { time_created: data.time.created, time_updated: 0 }
    insert(db, 'session_message', { id, session_id: session, type, seq: ++seq, ...times, data: JSON.stringify(data) })
  }
  db.transaction(() => {
    for (const sql of tables) db.exec(sql)
    const columns = 'id, project_id, slug, directory, title, version, time_created, time_updated'
    db.exec(`INSERT INTO session_v2 (${columns}) SELECT ${columns} FROM session`)
    for (const { id, session_id, data } of db.all('SELECT * FROM message ORDER BY time_created')) {
      const { role, error, ...info } = JSON.parse(data)
      const content = db
        .tuples("SELECT data FROM part WHERE message_id = ? AND data ->> 'type' = 'text'", id)
        .flat()
        .map(JSON.parse)
      add(id, session_id, role, { ...info, text: content[0]?.text, content, error: error && { type: 'aborted' } })
    }
    insert(db, 'kv', { key: 'migration.v1-v2', value: '{}', time_created: tick(), time_updated: 0 })
  })
  return (session, text) => {
    add(newId('msg'), session.id, 'user', { text, time: { created: tick() } })
    const time = { created: tick(), completed: tick() }
    add(newId('msg'), session.id, 'assistant', { content: [{ type: 'text', text: 'Done.' }], finish: 'stop', time })
    add(newId('msg'), session.id, 'idle', { outcome: 'succeeded', time: { created: tick() } })
  }
}
