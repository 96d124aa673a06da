import type { overview, Status } from '../../../shared/api/overview.ts'
import { blockedStatus, summarize } from '../../../shared/status.ts'
import { deliveryReport } from '../../graphiti/report.ts'
import { readLog } from '../../memory/log.ts'
import { indexingNote } from '../../memory/notes.ts'
import { listProblems } from '../../memory/problems.ts'
import { listProjects } from '../../memory/projects.ts'
import { isPaused, settingsProblem } from '../config.ts'
import type { Context } from '../context.ts'
import { projectAt } from '../locate.ts'
import { projectStatuses } from '../project-status.ts'
import { runningEngine } from '../runs.ts'
import type { Handlers } from './types.ts'

export const handlers: Handlers<typeof overview> = {
  status(context) {
    const broken = settingsProblem(context)
    return broken ? blockedStatus(broken) : context.memory.snapshot(() => status(context))
  },
  log: (context, { directory, ...filter }) =>
    readLog(context.memory, { ...filter, projectId: directory ? projectAt(context, directory).id : undefined }),
}

function status(context: Context): Status {
  const config = context.config()
  const known = listProjects(context.memory)
  const { counts, ...delivery } = deliveryReport(context, known)
  const projects = projectStatuses(context, known, counts)
  const total = (field: keyof Status['totals']) => projects.reduce((sum, project) => sum + project[field], 0)
  const running = runningEngine(context) !== null
  const facts = {
    running,
    paused: isPaused(config) && config.paused,
    firstRun: !config.firstRunDone && !projects.some(({ connection }) => connection !== 'unconnected'),
    indexing: running ? indexingNote.read(context.memory) : null,
    ...delivery,
    totals: {
      sessions: total('sessions'),
      turns: total('turns'),
      queued: total('queued'),
      sent: total('sent'),
      confirmed: total('confirmed'),
      parked: total('parked'),
    },
    projects,
    problems: listProblems(context.memory),
  }
  return { ...summarize(facts), ...facts }
}
