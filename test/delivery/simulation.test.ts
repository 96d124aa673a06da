import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { turnStates } from '../../main/graphiti/report.ts'
import { fakeGraphiti } from '../support/fake-graphiti.ts'
import { DAY, MINUTE, pass, Rig, startVirtualTime } from './rig.ts'

const SCHEDULES = Number(process.env.SCHEDULES ?? 1000)
const SEED = Number(process.env.SEED ?? 20_270_102)

const FAULTS = {
  'lost request': ({ fake }) => fake.lose.push('request'),
  'lost reply': ({ fake }) => fake.lose.push('reply'),
  // On the REST server this also ends the worker.
  'dropped job': ({ fake }) => {
    const before = fake.fails
    fake.fails = () => ((fake.fails = before), true)
  },
  'dead worker': ({ fake }) => {
    fake.restart()
    fake.workerDead = fake.kind !== 'builtin'
  },
  'server restart': ({ fake }) => fake.restart(),
  'server down': (rig) => (rig.down = !rig.down),
  'slow job': (rig, amount) => (rig.jobMs = amount * 20_000),
  'our crash': (rig, amount) => (rig.memory.fuse = amount),
  'clock jump': (rig, amount) => (pass((amount - 15) * 10 * MINUTE), rig.courier.hurry()),
}

const event = fc.record({
  what: fc.constantFrom(...Object.keys(FAULTS), 'our crash', 'turn', 'turn', 'turn', 'long turn', 'bad turn'),
  amount: fc.nat(30),
  steps: fc.nat(5),
})

async function simulate(kind, events) {
  const fake = fakeGraphiti({ kind, jobMs: null, fails: ({ body }) => body.includes('POISON') })
  const rig = new Rig({ fake, ...(kind === 'builtin' && { graphitiApi: kind }) })
  rig.tick = 30_000
  const projects = ['a', 'b'].map((name) => rig.project(name, { connectedAt: 1 }))
  const sessions = [0, 0, 1].map((at, index) => rig.session(projects[at], `ses_${index}`))
  const turns = []
  for (const [at, { what, amount, steps }] of [{ what: 'turn', amount: 0, steps: 0 }, ...events].entries()) {
    if (what in FAULTS) FAULTS[what](rig, amount)
    else {
      // Every word is unique, so that any part that is missing or doubled shows.
      const words = Array.from({ length: what === 'long turn' ? 40 : 2 }, (_, index) => `<${at}.${index}>`)
      const [answer, ...rest] = words
      const text = rest.join(`${'x'.repeat(250)} `) + (what === 'bad turn' ? ' POISON' : '')
      const { fuse } = rig.memory
      rig.memory.fuse = Infinity
      const session = sessions[amount % 3]
      turns.push({ words, session, bad: what === 'bad turn', turn: rig.turn(session, text, { answer }) })
      rig.memory.fuse = fuse
    }
    for (let step = 0; step < steps; step++) await rig.step()
  }

  // The faults end, and the user restarts the server whenever the app asks for that.
  Object.assign(rig, { down: false, jobMs: 1000 })
  const deadline = Date.now() + DAY
  while (!(await rig.step())) {
    if (Date.now() > deadline) throw new Error(`Never came to rest: ${rig.problems().join()}`)
    if (fake.workerDead && rig.problems().includes('graphiti.stalled')) fake.restart()
  }

  let parked = 0
  const graph = rig
    .stored()
    .map(({ body }) => body)
    .join()
  for (const { words, session, turn, bad } of turns) {
    const [state] = turnStates(rig.context, session.project, [turn])
    const copies = words.map((word) => graph.split(word).length - 1)
    expect(state).toMatch(bad ? /parked/ : /confirmed|parked/)
    expect(Math.max(...copies), 'doubled').toBeLessThan(2)
    expect(Math.min(...copies), 'confirmed exactly if stored').toBe(state === 'confirmed' ? 1 : 0)
    if (state === 'parked') parked++
  }
  expect(
    fake.stored().filter(({ graph, group }) => graph !== group),
    'misplaced',
  ).toEqual([])
  expect(rig.problems()).toEqual(parked ? ['delivery.parked'] : [])
  rig.memory.close()
  const good = turns.filter(({ bad }) => !bad).length
  return { good, parked: parked - (turns.length - good) }
}

test(
  `${SCHEDULES} fault schedules end with each turn stored once or visibly parked`,
  { timeout: 600_000 },
  async () => {
    startVirtualTime()
    const total = { good: 0, parked: 0 }
    const schedule = fc.array(event, { minLength: 3, maxLength: 12 })
    await fc.assert(
      fc.asyncProperty(fc.constantFrom('rest', 'mcp', 'builtin'), schedule, async (kind, events) => {
        const { good, parked } = await simulate(kind, events)
        total.good += good
        total.parked += parked
      }),
      { numRuns: SCHEDULES, seed: SEED },
    )
    // Parking everything would pass the checks above.
    expect(total.parked / total.good).toBeLessThan(0.02)
  },
)

test.each(['rest', 'mcp', 'builtin'])(
  'a crash at every write and request of a delivery to %s doubles and loses nothing',
  async (kind) => {
    startVirtualTime()
    for (let amount = 0; amount < 90; amount++) {
      const events = [
        { what: 'lost reply', amount: 0, steps: 0 },
        { what: 'long turn', amount: 2, steps: 0 },
        { what: 'our crash', amount, steps: 0 },
      ]
      expect(await simulate(kind, events)).toEqual({ good: 2, parked: 0 })
    }
  },
)
