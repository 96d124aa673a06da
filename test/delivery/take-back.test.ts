import { describe, expect, test } from 'vitest'
import { startBackfill } from '../../main/graphiti/backfill.ts'
import { previewSession } from '../../main/graphiti/preview.ts'
import { outstanding } from '../../main/graphiti/report.ts'
import { reingest } from '../../main/graphiti/take-back.ts'
import { DAY, HOUR, prompts, Rig, testRig } from './rig.ts'

describe.each(['rest', 'mcp'])('taking back from a %s server', (kind) => {
  test.each([500, HOUR])(
    'an undo %i ms after sending gives one correction, and a redo sends the turn again',
    async (ms) => {
      const { rig, project, session } = testRig({ kind })
      rig.turn(session, 'Warm up.')
      await rig.run()
      const turn = rig.turn(session, 'Use MySQL.', { answer: 'Switched.' })
      await rig.run(ms)
      rig.takeAway(session, turn)
      expect(outstanding(rig.context, [project]).waiting).toBe(1)
      await rig.run()
      expect(rig.copies('I undid my request "Use MySQL."')).toBe(1)
      rig.capture(session, turn)
      await rig.run()
      expect([rig.stored().length, rig.stored().at(-1).body]).toEqual([4, expect.stringContaining('Switched.')])
    },
  )

  test('an undo that is redone in time, made in a fork, or of a turn that never arrived, sends nothing', async () => {
    const { rig, fake, project, session } = testRig({ kind })
    const turn = rig.turn(session, 'Kept.')
    await rig.run()
    const fork = rig.session(project, 'ses_fork')
    rig.takeAway(fork, rig.capture(fork, turn))
    rig.capture(session, rig.takeAway(session, turn))
    fake.lose.push('request')
    const lost = rig.turn(session, 'Lost.')
    await rig.run(1000)
    rig.takeAway(session, lost)
    expect(await rig.run()).toBe(true)
    expect([prompts(rig.received()), rig.counts(project).confirmed]).toEqual([['Kept.'], 1])
  })

  test('a reingest says that the old episodes stay, and sends once however often it is asked', async () => {
    const { rig, project, session } = testRig({ kind })
    rig.turn(session, 'Again.')
    await rig.run()
    expect(reingest(rig.context, project, session, true).consequence).toContain('the old episodes stay')
    expect(rig.counts(project).queued).toBe(0)
    for (const _ of [1, 2]) reingest(rig.context, project, session, false)
    await rig.run()
    expect([rig.copies('Again.'), rig.counts(project)]).toEqual([2, { queued: 0, sent: 0, confirmed: 1, parked: 0 }])
  })
})

describe('taking back from the built-in server', () => {
  test('an undo deletes the episode and sends its other turns again, wherever a crash falls; a redo restores it', async () => {
    for (let fuse = 0; fuse < 30; fuse++) {
      const { rig, project, session } = testRig({ kind: 'builtin' })
      const [, undone] = ['Kept.', 'Undone.'].map((text) => rig.turn(session, text, { age: DAY }))
      startBackfill(rig.context, [project], {})
      await rig.run()
      rig.takeAway(session, undone)
      rig.memory.fuse = fuse
      await rig.run()
      expect(prompts(rig.stored())).toEqual(['Kept.'])
      rig.restart()
      rig.capture(session, undone)
      await rig.run()
      expect(prompts(rig.stored())).toEqual(['Kept.', 'Undone.'])
    }
  })

  test('a session that was forgotten is deleted even if the memory file was lost first', async () => {
    const { rig, fake, session } = testRig({ kind: 'builtin' })
    rig.turn(session, 'Forgotten.')
    await rig.run()
    const rebuilt = new Rig({ fake, graphitiApi: 'builtin', forgottenSessions: ['ses_one'] })
    rebuilt.turn(rebuilt.session(rebuilt.project('shop'), 'ses_two'), 'New.')
    await rebuilt.run()
    expect(prompts(rig.stored())).toEqual(['New.'])
  })

  test.each(['session', 'project'])(
    "after a lost memory file, a forgotten %s is deleted with nothing to send, and a teammate's episodes stay",
    async (forgotten) => {
      const { rig, fake, project, session } = testRig({ kind: 'builtin' })
      rig.turn(session, 'Forgotten.')
      rig.turn(rig.session(project, 'ses_theirs'), 'Theirs.')
      await rig.run()
      const forgottenSessions = forgotten === 'session' ? ['ses_one'] : []
      const rebuilt = new Rig({ fake, graphitiApi: 'builtin', forgottenSessions })
      const shop = rebuilt.project('shop', {
        connectedAt: 1,
        ...(forgotten === 'project' && { forgottenAt: Date.now() }),
      })
      rebuilt.memory.run("INSERT INTO withheld VALUES ('ses_one', ?)", shop.id)
      expect(outstanding(rebuilt.context, [shop]).waiting).toBe(1)
      expect(await rebuilt.run()).toBe(true)
      expect([prompts(rig.stored()), outstanding(rebuilt.context, [shop]).waiting]).toEqual([['Theirs.'], 0])
    },
  )

  test('a reingest replaces, and a forget deletes even when the project is paused and disconnected', async () => {
    const { rig, project, session } = testRig({ kind: 'builtin' })
    const turn = rig.turn(session, 'Once.')
    await rig.run()
    reingest(rig.context, project, session, false)
    await rig.run()
    expect([rig.received().length, rig.copies('Once.')]).toEqual([2, 1])
    Object.assign(project.choice, { connectedAt: undefined, paused: true })
    rig.takeAway(session, turn, 'forgotten')
    await rig.run()
    expect(rig.stored()).toEqual([])
  })
})

test('a preview is the exact text, before sending and after a rename', async () => {
  const { rig, project, session } = testRig()
  for (const text of ['Short.', 'word '.repeat(3000), 'Last.']) rig.turn(session, text)
  const before = previewSession(rig.context, project, session.id)
  await rig.run()
  rig.memory.run("UPDATE session SET title = 'Renamed'")
  const sent = (state) => rig.received().map(({ name, group, body }) => ({ name, group, body, state }))
  expect(before).toEqual(sent('queued'))
  expect(previewSession(rig.context, project, session.id)).toEqual(sent('confirmed'))
})
