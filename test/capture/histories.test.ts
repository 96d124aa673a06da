import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { makeHome } from '../support/home.ts'
import { makeStore } from '../support/store.ts'
import { openCapture } from './harness.ts'
import { migrate } from './two-lines.ts'

const ACTIONS = [
  'prompt',
  'prompt',
  'prompt',
  'prompt2',
  'abort',
  'kill',
  'fork',
  'undo',
  'undo',
  'redo',
  'migrate',
  'restart',
]
const history = fc.array(fc.record({ action: fc.constantFrom(...ACTIONS), target: fc.nat(3), read: fc.boolean() }), {
  minLength: 8,
  maxLength: 24,
})

/** Plays a history on a store, keeping beside it the prompts that each session should show. */
function player(home) {
  const store = makeStore(home)
  const sessions = [{ writer: store.session(), v1: [], hidden: [], v2: [], copied: false }]
  let promptInV2
  let count = 0
  function play(action, target) {
    const session = sessions[target % sessions.length]
    const { writer, v1, hidden } = session
    const text = `Prompt ${++count}`
    if (action === 'fork')
      sessions.push({ ...session, writer: writer.fork(), v1: [...v1, ...hidden], hidden: [], v2: [], copied: false })
    else if (action === 'undo') {
      writer.undo()
      hidden.unshift(...v1.splice(-1))
    } else if (action === 'redo') {
      writer.redo()
      v1.push(...hidden.splice(0))
    } else if (action === 'migrate') {
      if (!promptInV2) for (const each of sessions) each.copied = true
      promptInV2 ??= migrate(home, store.db)
    } else if (action === 'prompt2' && session.copied) {
      promptInV2(writer, text)
      session.v2.push(text)
    } else {
      hidden.length = 0
      writer.prompt(text)
      v1.push(text)
      if (action === 'abort') writer.respond('Hal', { error: { name: 'MessageAbortedError' } })
      else writer.respond('Done.', { running: action === 'kill' })
    }
  }
  return { store, sessions, play }
}

/** Empties the queue as a delivery would, and fails on a turn that comes again without having left. */
function deliver({ memory, column }, sent) {
  const live = new Set(column('SELECT key FROM turn'))
  for (const key of sent) if (!live.has(key)) sent.delete(key)
  for (const key of column('SELECT key FROM outbox JOIN turn ON id = turn_id')) {
    expect(sent.has(key), `${key} is queued twice`).toBe(false)
    sent.add(key)
  }
  memory.exec("INSERT INTO delivered SELECT turn_id, 1, project_id, 'confirmed', 0 FROM outbox; DELETE FROM outbox")
}

test('reading a random history step by step ends like reading it once, and queues no turn twice', async () => {
  const property = fc.asyncProperty(history, async (steps) => {
    const home = makeHome()
    const { store, sessions, play } = player(home)
    const once = openCapture(home, { STATE_FILE: `${home.path}/once.db` })
    let stepwise = openCapture(home)
    const sent = new Set()
    try {
      for (const { action, target, read } of steps) {
        if (action === 'restart') {
          stepwise.memory.close()
          stepwise = openCapture(home)
        } else play(action, target)
        if (read) await stepwise.sync()
        deliver(stepwise, sent)
      }
      // A last answered prompt closes the killed turns.
      for (const index of sessions.keys()) play('prompt', index)
      await stepwise.sync()
      await once.sync()
      deliver(stepwise, sent)
      for (const { writer, v1, v2 } of sessions) {
        expect(stepwise.lines(writer)).toEqual(once.lines(writer))
        expect(once.prompts(writer)).toEqual(
          [...v1, ...v2].toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true })),
        )
      }
      expect(sent).toEqual(new Set(once.column('SELECT key FROM turn')))
    } finally {
      for (const open of [store, once.memory, stepwise.memory]) open.close()
      home.remove()
    }
  })
  await fc.assert(property, { seed: 3, numRuns: 40 })
})
