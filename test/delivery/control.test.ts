import { describe, expect, test } from 'vitest'
import { cancelBackfill, startBackfill } from '../../main/graphiti/backfill.ts'
import { previewSession } from '../../main/graphiti/preview.ts'
import { sessionDeleted } from '../../main/graphiti/queue.ts'
import { outstanding } from '../../main/graphiti/report.ts'
import { DAY, HOUR, MINUTE, pass, prompts, testRig } from './rig.ts'

/** Old sessions of one turn each, the youngest first. */
function addHistory(rig, projects, amount) {
  for (let at = 1; at <= amount; at++) {
    rig.turn(rig.session(projects[at % projects.length], `ses_old${at}`), `Old ${amount - at}`, { age: at * HOUR })
  }
}

describe('what may go is decided at send time', () => {
  const CHANGES = {
    disconnected: ({ project }) => delete project.choice.connectedAt,
    excluded: ({ project }) => (project.choice.excluded = true),
    'forgotten as a project': ({ project }) => (project.choice.forgottenAt = Date.now()),
    'connected anew, from now on': ({ project }) => (project.choice.connectedAt = Date.now() + 1),
    'kept on this computer': ({ rig }) => ((rig.config.graphitiApi = 'none'), rig.restart()),
    paused: ({ rig }) => (rig.config.paused = true),
    'deleted in OpenCode': ({ rig, session }) => sessionDeleted(rig.context, session.id),
  }

  test.each(Object.keys(CHANGES))('no server is contacted for a queued turn that is then %s', async (change) => {
    const parts = testRig()
    parts.rig.turn(parts.session, 'Private.')
    expect(previewSession(parts.rig.context, parts.project, parts.session.id)).toMatchObject([{ state: 'queued' }])
    CHANGES[change](parts)
    expect(await parts.rig.run()).toBe(true)
    expect(parts.rig.calls.connect).toBe(0)
  })

  test('a lost episode is not resent once its session is forgotten', async () => {
    const { rig, fake, session } = testRig()
    fake.lose.push('request')
    rig.turn(session, 'Private.')
    await rig.run(1000)
    rig.config.forgottenSessions.push('ses_one')
    expect(await rig.run()).toBe(true)
    expect(rig.received()).toEqual([])
  })

  test('what a run had queued stays behind when the project is later connected from now on', async () => {
    const { rig } = testRig()
    const project = rig.project('blog', {})
    const session = rig.session(project, 'ses_two')
    rig.context.run.all = true
    rig.turn(session, 'Old.', { age: DAY })
    expect(rig.counts(project).queued).toBe(1)
    rig.context.run.all = false
    project.choice.connectedAt = Date.now()
    rig.turn(session, 'New.')
    await rig.run()
    expect(prompts(rig.received())).toEqual(['New.'])
    expect(rig.counts(project)).toEqual({ queued: 0, sent: 0, confirmed: 1, parked: 0 })
  })

  test('a pause holds its own project only, and says so to sync', async () => {
    const { rig, project, session } = testRig()
    project.choice.paused = true
    rig.turn(session, 'Held.')
    rig.turn(rig.session(rig.project('blog'), 'ses_two'), 'Free.')
    await rig.run()
    expect(outstanding(rig.context, [project])).toEqual({ waiting: 1, parked: 0, blocked: 'Sending is paused.' })
    project.choice.paused = false
    await rig.run()
    expect(prompts(rig.received())).toEqual(['Free.', 'Held.'])
  })
})

test('an idle loop writes nothing and asks for no timer', async () => {
  const { rig, session } = testRig()
  rig.turn(session, 'Hello.')
  await rig.run()
  const before = rig.memory.value('SELECT total_changes()')
  expect(await rig.courier.step()).toBe(Infinity)
  expect(rig.memory.value('SELECT total_changes()')).toBe(before)
})

test("a hold keeps back only a session's newest turn, and an undo within it sends nothing", async () => {
  const { rig, session } = testRig({ holdSeconds: 600 })
  rig.turn(session, 'First.')
  const second = rig.turn(session, 'Second.')
  await rig.run(5 * MINUTE)
  rig.takeAway(session, second)
  rig.turn(session, 'Third.')
  await rig.run(9 * MINUTE)
  expect(prompts(rig.received())).toEqual(['First.'])
  await rig.run(2 * MINUTE)
  expect(prompts(rig.received())).toEqual(['First.', 'Third.'])
})

test.each([0, 500, HOUR])('a turn that grows %i ms after it was closed sends only the new steps', async (ms) => {
  const { rig, project, session } = testRig()
  const turn = rig.turn(session, 'Start.', { answer: 'Working.' })
  await rig.run(ms)
  rig.capture(session, {
    ...turn,
    ended: Date.now() + 1,
    steps: [...turn.steps, { kind: 'answer', text: 'Finished.' }],
  })
  await rig.run()
  expect(['Start.', 'Working.', 'Finished.'].map(rig.copies)).toEqual([1, 1, 1])
  expect(rig.counts(project)).toEqual({ queued: 0, sent: 0, confirmed: 1, parked: 0 })
})

describe('a backfill', () => {
  test('goes oldest first, behind live turns, shows progress and can be cancelled', async () => {
    const { rig, project, session } = testRig()
    addHistory(rig, [project], 20)
    startBackfill(rig.context, [project], {})
    await rig.run(4500)
    expect(rig.report.backfill).toMatchObject({ done: rig.counts(project).confirmed, total: 20 })
    const before = rig.received().length
    rig.turn(session, 'Live')
    await rig.run(4000)
    const left = cancelBackfill(rig.context, [project])
    await rig.run()
    const expected = Array.from({ length: 20 - left }, (_, at) => `Old ${at}`).toSpliced(before, 0, 'Live')
    expect([left > 5, prompts(rig.stored()), rig.report.backfill]).toEqual([true, expected, null])
  })

  test.each(['rest', 'mcp', 'builtin'])(
    'keeps a %s server that takes 2 s an episode at least 90% busy',
    async (kind) => {
      const { rig, project } = testRig({ kind })
      const projects = [project, rig.project('blog'), rig.project('docs')]
      rig.jobMs = 2000
      addHistory(rig, projects, 150)
      startBackfill(rig.context, projects, {})
      const start = Date.now()
      await rig.run()
      expect(rig.stored().filter(({ graph, group }) => graph === group)).toHaveLength(150)
      expect((150 * 2000) / (Date.now() - start)).toBeGreaterThan(0.9)
    },
  )

  test('into a large MCP group confirms many episodes with one read', async () => {
    const { rig, fake, project } = testRig({ kind: 'mcp' })
    rig.jobMs = 2000
    for (let at = 0; at < 1001; at++)
      fake.database.save({ group: 'shop_g', name: 'theirs', description: '', body: '', time: at })
    addHistory(rig, [project], 200)
    startBackfill(rig.context, [project], {})
    const start = Date.now()
    await rig.run()
    expect(rig.counts(project).confirmed).toBe(200)
    expect(rig.calls.find).toBeLessThan(40)
    expect((200 * 2000) / (Date.now() - start)).toBeGreaterThan(0.9)
  })
})

describe('the daily cap', () => {
  async function capped() {
    const parts = testRig({ dailyTokens: 200_000 })
    addHistory(parts.rig, [parts.project], 200)
    startBackfill(parts.rig.context, [parts.project], {})
    await parts.rig.run(HOUR)
    return { ...parts, sent: parts.rig.received().length }
  }

  test('stops a backfill, also after a restart, keeps a share for live turns, and goes on the next day', async () => {
    const { rig, session, sent } = await capped()
    expect(rig.report.budget.used).toBeGreaterThan(140_000)
    expect(rig.report.budget.used).toBeLessThanOrEqual(160_000)
    rig.restart()
    rig.turn(session, 'Live.')
    await rig.run(HOUR)
    expect(prompts(rig.received().slice(sent))).toEqual(['Live.'])
    expect(rig.problems()).toEqual(['delivery.cap'])
    await rig.run(DAY)
    expect(rig.received().length / sent).toBeCloseTo(2, 0)
  })

  test('grants nothing for a clock that is set back and then right again', async () => {
    const { rig, session, sent } = await capped()
    for (const jump of [-3 * DAY, 3 * DAY]) {
      pass(jump)
      rig.capture(session, {
        key: `${jump + 4 * DAY}-abcdef`,
        created: 5,
        ended: Date.now() + 9 * DAY,
        model: '',
        outcome: 'answered',
        steps: [{ kind: 'prompt', text: 'Live.' }],
      })
      await rig.run(HOUR)
    }
    expect(prompts(rig.received().slice(sent))).toEqual(['Live.', 'Live.'])
  })
})
