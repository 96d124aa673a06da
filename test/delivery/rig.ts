import { onTestFinished, vi } from 'vitest'
import { connectionOf } from '../../main/engine/connections.ts'
import { Courier } from '../../main/graphiti/delivery/courier.ts'
import { isMarker, parseEpisode } from '../../main/graphiti/episode-name.ts'
import { turnsFinished, turnsLeaving } from '../../main/graphiti/queue.ts'
import { deliveryReport } from '../../main/graphiti/report.ts'
import { readLog } from '../../main/memory/log.ts'
import { listProblems } from '../../main/memory/problems.ts'
import { listProjects, projectById } from '../../main/memory/projects.ts'
import { delivery } from '../../main/memory/schema/delivery.ts'
import { engine } from '../../main/memory/schema/engine.ts'
import { history } from '../../main/memory/schema/history.ts'
import { Sqlite } from '../../main/memory/sqlite.ts'
import { saveTurn } from '../../main/memory/turns.ts'
import { settings } from '../../shared/settings.ts'
import { directClient, fakeGraphiti } from '../support/fake-graphiti.ts'

export const MINUTE = 60_000
export const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR
const MORNING = new Date(2027, 2, 10, 8).getTime()

/** Puts the test on a clock that moves only when a rig moves it. */
export function startVirtualTime() {
  vi.useFakeTimers({ toFake: ['Date'], now: MORNING })
  onTestFinished(() => void vi.useRealTimers())
}

export const prompts = (episodes) => episodes.flatMap(({ body }) => body.match(/(?<=^user: ).*/gm))

export const pass = (ms) => vi.setSystemTime(Date.now() + ms)

/** A memory whose process can die: from then on none of its writes takes effect. */
class MortalMemory extends Sqlite {
  /** Writes and requests until the death. */
  fuse = Infinity
  burn() {
    if (--this.fuse < 0) throw new Error('killed')
  }
  override run(sql, ...values) {
    this.burn()
    return super.run(sql, ...values)
  }
}

/** The delivery loop on a real memory, with a fake server whose jobs take `jobMs` of virtual time each. */
export class Rig {
  memory = new MortalMemory(':memory:')
  config
  context
  fake
  jobMs = 1000
  down = false
  /** The shortest move of the clock. A coarse one makes long waits cheap. */
  tick = 0
  busyMs = 0
  calls = { connect: 0, find: 0, list: 0 }
  courier
  #jobSince = null

  constructor({ fake = fakeGraphiti({ jobMs: null }), ...saved } = {}) {
    this.fake = fake
    this.memory.exec(history + delivery + engine)
    this.config = settings.parse({ graphitiUrl: 'http://graphiti.invalid', dailyTokens: null, ...saved })
    this.context = {
      memory: this.memory,
      run: { directories: [], all: false, waiting: false },
      config: () => this.config,
      connection: (project) => connectionOf(this.context, project),
    }
    this.restart()
  }

  /** A new process on the same memory. */
  restart() {
    this.memory.fuse = Infinity
    pass(1)
    const connect = async () => {
      this.calls.connect++
      const client = directClient(this.fake, () => this.down)
      for (const method of ['send', 'find', 'list', 'remove'].filter((name) => client[name])) {
        const original = client[method].bind(client)
        client[method] = (...values) => (this.memory.burn(), this.calls[method]++, original(...values))
      }
      return { client, redact: (text) => text }
    }
    this.courier = new Courier({
      context: this.context,
      connect,
      now: () => Date.now(),
      signal: new AbortController().signal,
    })
  }

  project(name, choice = { connectedAt: Date.now() }) {
    const [identity, directory] = [`path:/code/${name}`, `/code/${name}`]
    const sql = 'INSERT INTO project (identity, name, directory, default_group) VALUES (?, ?, ?, ?)'
    const id = this.memory.run(sql, identity, name, directory, `${name}_g`).lastInsertRowid
    this.config.projects.push({ identity, directory, group: `${name}_g`, ...choice })
    return { ...projectById(this.memory, id), choice: this.config.projects.at(-1) }
  }

  session(project, opencodeId, title = 'A session') {
    const id = this.memory.run(
      `INSERT INTO session (opencode_id, project_id, title, directory, source, created, updated) VALUES (?, ?, ?, ?, '', ?, 0)`,
      opencodeId,
      project.id,
      title,
      project.directory,
      Date.now(),
    ).lastInsertRowid
    return { id, opencodeId, project, projectId: project.id }
  }

  /** As capture does it. */
  capture(session, turn) {
    return this.memory.transaction(() => {
      const stored = saveTurn(this.memory, session.project.id, turn)
      this.memory.run(
        'REPLACE INTO session_turn (session_id, turn_id, source_id) VALUES (?, ?, 1)',
        session.id,
        stored.id,
      )
      turnsFinished(this.context, session.project, session.id, [stored])
      return stored
    })
  }

  turn(session, prompt, { answer = 'Done.', age = 0 } = {}) {
    pass(1)
    const created = Date.now() - age
    const steps = [
      { kind: 'prompt', text: prompt },
      { kind: 'answer', text: answer },
    ]
    return this.capture(session, {
      key: `${created}-abcdef`,
      created,
      ended: created,
      model: 'p/m',
      outcome: 'answered',
      steps,
    })
  }

  takeAway(session, { id, ...turn }, reason = 'undone') {
    turnsLeaving(this.context, session.project, session.id, [{ id, ...turn }], reason)
    this.memory.run('DELETE FROM session_turn WHERE session_id = ? AND turn_id = ?', session.id, id)
    this.memory.run('DELETE FROM turn WHERE id = ? AND id NOT IN (SELECT turn_id FROM session_turn)', id)
    return turn
  }

  /** One step of the loop, and then the time that it asks for, or less if a job ends first. True if all is at rest. */
  async step(longest = Infinity) {
    const wait = await this.courier.step()
    if (this.memory.fuse < 0) this.restart()
    if (!this.fake.jobs.length) this.#jobSince = null
    else this.#jobSince ??= Date.now()
    const untilJob = this.#jobSince === null ? Infinity : Math.max(0, this.#jobSince + this.jobMs - Date.now())
    if (Math.min(wait, untilJob) === Infinity) return true
    const ms = Math.ceil(Math.min(wait && Math.max(wait, this.tick), untilJob, longest))
    pass(ms)
    if (this.#jobSince !== null) this.busyMs += ms
    if (ms >= untilJob) {
      this.fake.step(Date.now())
      this.#jobSince = this.fake.jobs.length ? Date.now() : null
    }
    return false
  }

  /** Runs until there is nothing left to do, or for so long. Returns whether it came to rest. */
  async run(ms = 2 * HOUR) {
    const end = Date.now() + ms
    for (let steps = 0; Date.now() < end; steps++) {
      if (steps > 50_000) throw new Error(`The loop spins: ${JSON.stringify(listProblems(this.memory))}`)
      if (await this.step(end - Date.now())) return true
    }
    return false
  }

  get report() {
    return deliveryReport(this.context, listProjects(this.memory))
  }

  counts = (project) => this.report.counts.get(project.id)
  problems = () => listProblems(this.memory).map(({ code }) => code)
  log = () => readLog(this.memory, { limit: 1000 }).reverse()
  /** What the graph holds, without markers. */
  stored = (group) => this.fake.stored(group).filter(parseEpisode)
  received = () => this.fake.received.filter(parseEpisode)
  markers = () => this.fake.received.filter(({ name }) => isMarker(name))
  /** How often the graph holds this text. */
  copies = (text) => this.stored().reduce((sum, { body }) => sum + body.split(text).length - 1, 0)
}

/** A rig with one connected project and a session in it. */
export function testRig({ kind = 'rest', release = 'current', ...saved } = {}) {
  startVirtualTime()
  const fake = fakeGraphiti({ kind, release, jobMs: null })
  const rig = new Rig({ fake, ...(kind === 'builtin' && { graphitiApi: kind }), ...saved })
  const project = rig.project('shop')
  return { rig, fake, project, session: rig.session(project, 'ses_one') }
}
