import { describe, expect, test } from 'vitest'
import { GraphitiError } from '../../main/graphiti/clients/error.ts'
import { queueHistory } from '../../main/graphiti/queue.ts'
import { outstanding } from '../../main/graphiti/report.ts'
import { retryParked } from '../../main/graphiti/take-back.ts'
import { fakeGraphiti } from '../support/fake-graphiti.ts'
import { DAY, HOUR, MINUTE, pass, prompts, Rig, testRig } from './rig.ts'

const KINDS = ['rest', 'mcp', 'builtin']

test.each(KINDS)('on %s, 30 turns with an idle after each are sent once each', async (kind) => {
  const { rig, project, session } = testRig({ kind })
  for (let at = 0; at < 30; at++) {
    rig.turn(session, `Prompt ${at}.`)
    expect(await rig.run()).toBe(true)
  }
  expect(rig.received().map(({ body }) => body.match(/Prompt \d+/g).join())).toEqual(
    Array.from({ length: 30 }, (_, at) => `Prompt ${at}`),
  )
  expect(rig.counts(project)).toEqual({ queued: 0, sent: 0, confirmed: 30, parked: 0 })
  expect(rig.markers()).toHaveLength(kind === 'mcp' ? 1 : 0)
  expect(rig.calls.list).toBe(kind === 'mcp' ? 2 : 1)
  const steps = rig.log().filter((entry) => entry.session === 'ses_one')
  expect(steps.slice(0, 3).map(({ status }) => status)).toEqual(['queued', 'sent', 'confirmed'])
})

test.each(['rest', 'mcp'])(
  'a %s server that acknowledges and stores nothing is one problem, and delivery resumes by itself',
  async (kind) => {
    const { rig, fake, project, session } = testRig({ kind })
    fake.storesNothing = true
    for (let at = 0; at < 9; at++) rig.turn(rig.session(project, `ses_${at}`), `Prompt ${at}.`)
    await rig.run(3 * HOUR)
    expect(rig.counts(project).confirmed).toBe(0)
    expect(rig.problems()).toEqual(['graphiti.stalled'])
    expect(
      rig
        .log()
        .filter(({ status }) => status === 'problem')
        .map(({ cause }) => cause),
    ).toEqual(['Graphiti accepts episodes but has stored none since 08:00.'])
    expect(rig.received().length).toBeLessThanOrEqual(2)
    expect(rig.markers().length).toBeLessThan(20)

    fake.storesNothing = false
    rig.turn(session, 'Later.')
    expect(await rig.run(20 * MINUTE)).toBe(true)
    expect(rig.stored()).toHaveLength(10)
    expect(rig.problems()).toEqual([])
  },
)

test.each(KINDS)('on %s, a slow job is waited for and not sent again', async (kind) => {
  const { rig, session } = testRig({ kind, confirmSeconds: 1 })
  rig.jobMs = 3 * MINUTE
  rig.turn(session, 'Slow.')
  expect(await rig.run()).toBe(true)
  expect(rig.received()).toHaveLength(1)
  expect(rig.markers().length).toBeLessThan(20)
})

test.each(KINDS)(
  'on %s, one episode always fails, ten follow, the app restarts: ten confirmed, one parked',
  async (kind) => {
    const { rig, fake, project, session } = testRig({ kind })
    fake.fails = ({ body }) => body.includes('Bad')
    rig.turn(session, 'Bad.')
    for (let at = 0; at < 10; at++) rig.turn(at % 2 ? session : rig.session(project, `ses_${at}`), `Prompt ${at}.`)
    while (!(await rig.run(5 * MINUTE))) {
      if (fake.workerDead) fake.restart()
      rig.restart()
    }
    expect(rig.counts(project)).toEqual({ queued: 0, sent: 0, confirmed: 10, parked: 1 })
    expect(rig.problems()).toEqual(['delivery.parked'])

    fake.fails = () => false
    expect(retryParked(rig.context)).toBe(1)
    await rig.run()
    expect([rig.counts(project).confirmed, rig.copies('Bad.'), rig.problems()]).toEqual([11, 1, []])
  },
)

test.each(['rest', 'mcp'])(
  'on %s, an episode that a later one overtakes goes again without a long wait',
  async (kind) => {
    const { rig, fake, project, session } = testRig({ kind, confirmSeconds: 3600 })
    rig.turn(session, 'Warm up.')
    await rig.run()
    fake.storesNothing = true
    rig.turn(session, 'Dropped.')
    await rig.run(100)
    fake.storesNothing = false
    rig.turn(rig.session(project, 'ses_two'), 'Overtaking.')
    expect(await rig.run(MINUTE)).toBe(true)
    expect(prompts(rig.stored())).toEqual(['Warm up.', 'Overtaking.', 'Dropped.'])
  },
)

test.each([
  [true, 1],
  [false, 0],
])('when a sync waits (%s), a server that is back is found within seconds', async (waiting, stored) => {
  const { rig, session } = testRig()
  rig.context.run.waiting = waiting
  rig.down = true
  rig.turn(session, 'Hello.')
  await rig.run(70_000)
  rig.down = false
  await rig.run(5000)
  expect(rig.stored()).toHaveLength(stored)
})

test('a silent server is a problem even when the cap allows no marker', async () => {
  const { rig, fake, session } = testRig()
  fake.storesNothing = true
  rig.turn(session, 'Hello.')
  await rig.run(1000)
  rig.config.dailyTokens = rig.report.budget.used
  await rig.run(10 * MINUTE)
  expect([rig.markers(), rig.problems()]).toEqual([[], expect.arrayContaining(['graphiti.stalled'])])
})

describe.each(['is disconnected', 'is paused'])('on MCP, when a project %s', (change) => {
  async function withEpisodeOnItsWay({ lost = false } = {}) {
    const { rig, fake, project, session } = testRig({ kind: 'mcp' })
    const blog = rig.session(rig.project('blog'), 'ses_blog')
    const earlier = rig.turn(blog, 'Earlier.')
    await rig.run()
    rig.turn(session, 'Warm up.')
    await rig.run()
    rig.jobMs = 20_000
    fake.storesNothing = lost
    rig.turn(session, 'On its way.')
    await rig.run(1000)
    fake.storesNothing = false
    if (change === 'is disconnected') project.choice.connectedAt = undefined
    else project.choice.paused = true
    rig.restart()
    return { rig, blog, earlier }
  }

  test.each(['turn', 'correction'])("another group's %s waits for its running job", async (next) => {
    const { rig, blog, earlier } = await withEpisodeOnItsWay()
    if (next === 'turn') rig.turn(blog, 'Next.')
    else rig.takeAway(blog, earlier)
    expect(await rig.run()).toBe(true)
    expect([prompts(rig.stored('shop_g')), rig.stored('blog_g').length]).toEqual([['Warm up.', 'On its way.'], 2])
  })

  test('its lost episode does not go again, and holds up no other project', async () => {
    const { rig, blog } = await withEpisodeOnItsWay({ lost: true })
    rig.turn(blog, 'Next.')
    expect(await rig.run()).toBe(true)
    expect([prompts(rig.stored('shop_g')), prompts(rig.stored('blog_g'))]).toEqual([
      ['Warm up.'],
      ['Earlier.', 'Next.'],
    ])
  })
})

test('an episode is confirmed soon after the clock was set back under it', async () => {
  const { rig, project, session } = testRig()
  rig.turn(session, 'Hello.')
  await rig.run(500)
  pass(-DAY)
  rig.fake.drain()
  await rig.run(MINUTE)
  expect(rig.counts(project).confirmed).toBe(1)
})

test('an episode that is too much for the model arrives in halves', async () => {
  const { rig, fake, project, session } = testRig({ kind: 'mcp' })
  fake.fails = ({ body }) => body.length > 5000
  rig.turn(session, `First ${'word '.repeat(1400)}last.`)
  await rig.run()
  expect([rig.stored().length, rig.copies('word'), rig.counts(project).confirmed]).toEqual([2, 1400, 1])
})

test('a server that refuses everything is a problem, and does not get the whole queue parked', async () => {
  const { rig, fake, project } = testRig()
  fake.accept = () => {
    throw new GraphitiError('refused', 'Graphiti answered 422.', 'Check it.')
  }
  for (let at = 0; at < 100; at++) rig.turn(rig.session(project, `ses_${at}`), 'Hello.')
  await rig.run(HOUR)
  expect(rig.problems()).toContain('graphiti.refused')
  expect(rig.counts(project).parked).toBeLessThan(15)
  expect(rig.report.budget.used).toBe(0)
})

test("an outage of the built-in server's LLM parks nothing and names its cause", async () => {
  const { rig, fake, project, session } = testRig({ kind: 'builtin' })
  fake.fails = () => 'service'
  rig.turn(session, 'Hello.')
  await rig.run(HOUR)
  expect(
    rig
      .log()
      .filter(({ status }) => status === 'problem')
      .map(({ cause }) => cause),
  ).toEqual(['Graphiti cannot extract facts: The LLM was asked to fail.'])
  expect(rig.received().length).toBeLessThan(25)
  fake.fails = () => false
  await rig.run()
  expect([rig.counts(project).confirmed, rig.problems()]).toEqual([1, []])
})

test('a listing that is cut short proves no loss', async () => {
  const { rig, fake, project, session } = testRig()
  for (let at = 0; at < 150; at++)
    fake.database.save({ group: 'shop_g', name: 'theirs', description: '', body: '', time: Date.now() + HOUR + at })
  fake.database.resultLimit = 100
  rig.turn(session, 'Hidden.')
  await rig.run()
  expect([rig.copies('Hidden.'), rig.counts(project).parked]).toEqual([1, 1])
})

describe('where nothing can be read back', () => {
  test.each([{ kind: 'episodes' }, { kind: 'mcp', release: 'patched' }])(
    'each episode goes once and stays sent: %o',
    async (options) => {
      const { rig, project } = testRig(options)
      const other = rig.project('blog')
      for (let at = 0; at < 60; at++) rig.turn(rig.session(at < 57 ? project : other, `ses_${at}`), `Prompt ${at}.`)
      expect(await rig.run()).toBe(true)
      rig.restart()
      await rig.run()
      expect([rig.received().length, rig.stored().length]).toEqual([60, 60])
      expect(rig.counts(project)).toEqual({ queued: 0, sent: 57, confirmed: 0, parked: 0 })
      expect(rig.report.destination.confirms).toBe(false)
      expect(rig.problems()).toEqual(['graphiti.unconfirmed'])
      expect(outstanding(rig.context, [project, other])).toEqual({ waiting: 0, parked: 0, blocked: null })
      expect(rig.markers().length).toBeLessThan(11)
    },
  )

  test('an episode without an acknowledgement is parked, never resent blindly', async () => {
    const { rig, fake, project, session } = testRig({ kind: 'episodes' })
    fake.lose.push('reply')
    rig.turn(session, 'Once.')
    await rig.run()
    expect([rig.copies('Once.'), rig.counts(project).parked]).toEqual([1, 1])
  })
})

describe.each(KINDS)('a second memory on the same %s graph', (kind) => {
  const secondRig = (first) => {
    pass(MINUTE)
    first.fake.restart()
    const rig = new Rig({ fake: first.fake, graphitiApi: first.config.graphitiApi })
    const project = rig.project('shop', { connectedAt: 1 })
    return { rig, project, session: rig.session(project, 'ses_one', 'A much longer title, given later'.repeat(4)) }
  }

  test('sends nothing again, though it batches and cuts differently', async () => {
    const { rig, session } = testRig({ kind })
    const turns = []
    for (const text of ['One.', `Two. ${'word '.repeat(5000)}`, 'Three.']) {
      turns.push(rig.turn(session, text))
      await rig.run()
    }
    const second = secondRig(rig)
    for (const turn of turns) second.rig.capture(second.session, turn)
    second.rig.turn(second.session, 'Four.')
    await second.rig.run()
    expect(['One.', 'Two.', 'Three.', 'Four.', 'word'].map(rig.copies)).toEqual([1, 1, 1, 1, 5000])
    expect(second.rig.counts(second.project).confirmed).toBe(4)
  })

  test('sends only the piece of a turn that the graph lacks', async () => {
    const { rig, fake, session } = testRig({ kind })
    const turn = rig.turn(session, 'word '.repeat(5000))
    await rig.run()
    fake.database.remove('shop_g', [rig.stored()[1].name])
    const second = secondRig(rig)
    second.rig.capture(second.session, turn)
    await second.rig.run()
    expect(rig.copies('word')).toBe(5000)
  })

  test('learns at each start what the other has sent since', async () => {
    const { rig, session } = testRig({ kind })
    const second = secondRig(rig)
    for (const text of ['One.', 'Two.']) {
      const turn = rig.turn(session, text)
      await rig.run()
      second.rig.restart()
      second.rig.capture(second.session, turn)
      await second.rig.run()
    }
    expect(rig.received()).toHaveLength(2)
  })
})

test('two projects in one group keep their turns apart, even with equal keys', async () => {
  const { rig, session } = testRig({ groupId: 'team' })
  const other = rig.session(rig.project('blog'), 'ses_two')
  rig.capture(other, rig.turn(session, 'Fix the lint.'))
  await rig.run()
  expect(rig.stored('team')).toHaveLength(2)
})

describe('a changed destination', () => {
  test.each(['unreachable', 'storing nothing'])('gets the queue of a wrong one that was %s', async (fault) => {
    const { rig, fake, project, session } = testRig()
    rig.down = fault === 'unreachable'
    fake.storesNothing = true
    rig.turn(session, 'Waiting.')
    await rig.run(10 * MINUTE)
    Object.assign(rig, { down: false, fake: fakeGraphiti({ jobMs: null }) })
    rig.config.graphitiUrl = 'http://right.invalid'
    expect(rig.counts(project).queued).toBe(1)
    rig.restart()
    await rig.run()
    expect([rig.copies('Waiting.'), rig.problems()]).toEqual([1, []])
  })

  test('gets no history by itself, not even through a fork, and all of it when asked', async () => {
    const { rig, project, session } = testRig()
    const turn = rig.turn(session, 'Old.')
    await rig.run()
    project.choice.group = 'moved'
    pass(DAY)
    rig.capture(rig.session(project, 'ses_fork'), turn)
    await rig.run()
    expect(rig.stored('moved')).toEqual([])
    queueHistory(rig.context, project)
    queueHistory(rig.context, project)
    await rig.run()
    expect(rig.stored('moved')).toHaveLength(1)
  })
})
