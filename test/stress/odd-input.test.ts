import { expect, test } from 'vitest'
import { cliJson } from '../support/cli.ts'
import { SHOP } from '../support/world.ts'
import { BALANCED } from './ledger.ts'
import { STACK, stressRig } from './rig.ts'

const MB = 1e6
/** With the garbage that V8 has not yet collected, which varies widely from run to run. */
const MOST_BYTES = 400 * MB
/** Of CPU, which a busy machine does not use up. Any quadratic step would take hours on these. */
const MOST_SECONDS = 20
const CAPPED = ['sh', '-c', `ulimit -t ${MOST_SECONDS} && exec "$@"`, 'sh']
const PRINT_PEAK = `process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS * 1024))`
const SECRET = 'q7Vx2Lm9Rt4Zp8Kc3Wn6'

const line = (unit, size = MB) => unit.repeat(size / unit.length)
const nested = (depth) => '{"a":['.repeat(depth) + ']}'.repeat(depth)
const everywhere = (text) => (session) => {
  session.rename(text)
  session.turn(text, text, { tools: [{ tool: text, input: { command: text }, error: text }] })
}

/** Each writes to a session, and gives what Graphiti or the user must then be told. */
const INPUTS = {
  'a prompt of 100 MB'(session, db) {
    const data = `'{"type":"text","text":"' || hex(zeroblob(${50 * MB})) || '"}'`
    db.run(`UPDATE part SET data = ${data} WHERE message_id = ?`, session.turn('?'))
    return 'This prompt was left out: it is larger than 16 MB'
  },
  'a megabyte without a space, in every field'(session) {
    everywhere(`${line('x')}END`)(session)
    return 'xEND'
  },
  'a megabyte of one character and its accents'(session) {
    session.turn(`e${line('\u0301')}`, `${line('語')}終`)
    return '語終'
  },
  'a megabyte of line breaks'(session) {
    everywhere(`a${line('\n')}b${line(' ')}\nEND`)(session)
    return 'END'
  },
  'JSON that is a million levels deep, or just within the limit'(session) {
    session.prompt('Deep.')
    const message = session.respond('Still here.')
    for (const depth of [490, 500_000]) {
      session.part(message, `{"type":"tool","tool":"mcp","state":{"status":"completed","input":${nested(depth)}}}`)
    }
    return 'is not valid JSON'
  },
  'invalid UTF-8, lone surrogates and NUL'(session, db) {
    const text = `'a' || x'ffc0eda080' || '\\ud800\\u0000END'`
    db.run(
      `UPDATE part SET data = '{"type":"text","text":"' || ${text} || '"}' WHERE message_id = ?`,
      session.turn('?'),
    )
    db.run(`UPDATE session SET title = CAST(x'ff00fe' AS TEXT) WHERE id = ?`, session.id)
    return 'END'
  },
  'a megabyte that is made to slow redaction'(session) {
    const units = ['key=', 'pw ', 'password="', 'x://a:', 'mysql ', 'tskey-=', 'END PRIVATE KEY', '<private></private>']
    session.turn(`${units.map((unit) => line(unit, MB / units.length)).join('\n')}\nDB_PASSWORD=${SECRET}`)
    return 'DB_PASSWORD=[REDACTED]'
  },
}

test.each(Object.keys(INPUTS))(
  '%s stays under the caps, and holds up no other turn',
  { timeout: 180_000 },
  async (name) => {
    const { graphiti, home, store, ledger, audit, runUnder } = await stressRig({
      sessions: 0,
      variables: { NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(PRINT_PEAK)}` },
    })
    const session = store.session({ directory: SHOP })
    ledger.turn(session)
    const expected = INPUTS[name](session, store.db)
    ledger.turn(session)

    const { code, stderr } = await runUnder(CAPPED, ['sync', '--all'])
    expect(code, stderr).toBe(0)
    expect(stderr).not.toMatch(STACK)
    expect(Number(/peak (\d+)/.exec(stderr)[1])).toBeLessThan(MOST_BYTES)
    expect(audit()).toEqual(BALANCED)
    const told =
      graphiti
        .stored()
        .map(({ body }) => body)
        .join() + stderr
    expect([told.includes(expected), told.includes(SECRET)]).toEqual([true, false])
    expect(await cliJson(home, ['search', 'mark0x', '--all'])).toHaveLength(1)
  },
)
