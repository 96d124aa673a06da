import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { cliHost } from '../../main/cli/host.ts'
import { catchUp } from '../../main/engine/capture/index.ts'
import { saveChoices } from '../../main/engine/connections.ts'
import { openContext } from '../../main/engine/open-context.ts'
import { listProblems } from '../../main/memory/problems.ts'
import { locateProject, projectById } from '../../main/memory/projects.ts'
import { sessionRow } from '../../main/memory/sessions.ts'
import { turnsOfSession } from '../../main/memory/turns.ts'
import { testHome } from '../support/home.ts'
import { tick } from '../support/store.ts'

/** One of our processes, with every project connected unless `all` is false. */
export function openCapture(home, { all = true, ...variables } = {}) {
  const env = { ...home.env, ...variables }
  const context = openContext({ env, host: cliHost(env), run: { all } })
  const { memory } = context
  const row = (session) => sessionRow(memory, session.id)
  const turns = (session) => (row(session) ? turnsOfSession(memory, row(session).id) : [])
  const column = (sql, ...values) => memory.tuples(sql, ...values).flat()
  return {
    home,
    context,
    memory,
    column,
    row,
    turns,
    sync: () => catchUp(context),
    prompts: (session) => turns(session).map((turn) => turn.steps[0].text),
    lines: (session) => turns(session).map(summary),
    /** The prompts of the turns that wait to be sent. */
    queued: () => column("SELECT steps ->> '$[0].text' FROM outbox JOIN turn ON id = turn_id ORDER BY turn.created"),
    project: (session) => projectById(memory, row(session).projectId),
    locate: (directory) => locateProject(memory, directory),
    choose: (directory, change) => saveChoices(context, [locateProject(memory, directory)], change),
    forget: (...sessions) => context.updateSettings(() => ({ forgottenSessions: sessions.map(({ id }) => id) })),
    isDeleted: (session) => !!memory.value('SELECT deleted FROM session WHERE opencode_id = ?', session.id),
    cost: () => memory.value('SELECT round(total(cost), 6) FROM model_call'),
    problems: () => listProblems(memory),
    /** The bytes of the memory file and its WAL. It closes the memory, as reading an open database drops its locks. */
    bytesOnDisk() {
      const wal = readFileSync(`${memory.path}-wal`, 'latin1')
      const bytes = wal + readFileSync(memory.path, 'latin1')
      memory.close()
      return bytes
    },
  }
}

export function testCapture(options = {}, home = testHome()) {
  const capture = openCapture(home, options)
  onTestFinished(() => capture.memory.close())
  return capture
}

/** A turn on one line: its outcome, then each step. */
function summary({ outcome, steps }) {
  const tool = ({ tool, target, outcome, output }) =>
    `[${[tool, target, outcome && '✗', output && `→ ${output}`].filter(Boolean).join(' ')}]`
  return [outcome, ...steps.map((step) => (step.kind === 'tool' ? tool(step) : `${step.kind}: ${step.text}`))].join(
    ' | ',
  )
}

function setClock(time) {
  vi.useFakeTimers({ toFake: ['Date'], now: time, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
}

export const passMinutes = (minutes) => setClock(tick() + minutes * 60_000)

export function git(directory, ...args) {
  const env = { PATH: process.env.PATH, HOME: directory, GIT_CONFIG_NOSYSTEM: '1' }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com']
  return execFileSync('git', [...identity, '-C', directory, ...args], { env, encoding: 'utf8', stdio: 'pipe' }).trim()
}

export function folder(home, path) {
  mkdirSync(join(home.path, path), { recursive: true })
  return join(home.path, path)
}

export function repository(home, path, remote = '') {
  const directory = folder(home, path)
  git(directory, 'init')
  git(directory, 'commit', '--allow-empty', '-m', `${path} ${performance.now()}`)
  if (remote) git(directory, 'remote', 'add', 'origin', remote)
  return directory
}
