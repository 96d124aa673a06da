import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../shared/errors.ts'
import type { Cli } from '../cli/cli.ts'
import type { Context } from '../engine/context.ts'
import { freshen } from '../engine/freshen.ts'
import { runningEngine } from '../engine/runs.ts'
import { needsReopening } from '../memory/damage.ts'
import { indexingNote } from '../memory/notes.ts'
import { locateProject } from '../memory/projects.ts'
import { inline } from './answer.ts'
import { type Scope, scopeOf } from './scope.ts'

/** A first index of a large history can outlast an agent's patience. It goes on behind the answer. */
const INDEXING_WAIT_MS = 10_000
const UNFINISHED = 'The history is still being indexed, so this may be incomplete.'

export type Tool = (context: Context, scope: Scope) => string | Promise<string>

/** Runs tools for an agent in one folder, each on an up-to-date memory and under the settings of that moment. */
export function workplace(cli: Pick<Cli, 'context' | 'close'>, directory: string): (tool: Tool) => Promise<string> {
  let indexing: Promise<string | undefined> | undefined

  /** This process lives for days, in which a damaged memory file may have been set aside for a new one. */
  function open(): Context {
    if (needsReopening(cli.context().memory)) cli.close()
    return cli.context()
  }

  function catchUp(context: Context): Promise<string | undefined> {
    indexing ??= freshen(context)
      .then(() => (runningEngine(context) && indexingNote.read(context.memory) ? UNFINISHED : undefined))
      .catch((error: unknown) => `The newest turns may be missing: ${inline(messageOf(error), 160)}`)
      .finally(() => (indexing = undefined))
    return Promise.race([indexing, sleep(INDEXING_WAIT_MS, UNFINISHED, { ref: false })])
  }

  return async (tool) => {
    const context = open()
    const remark = await catchUp(context)
    const project = locateProject(context.memory, directory)
    // An excluded project gets nothing, not even other projects' history.
    if (project && context.connection(project).excluded) return 'The user has excluded this project from memory.'
    const answer = await tool(context, scopeOf(context, project, context.config().recallOtherProjects))
    return remark ? `${answer}\n${remark}` : answer
  }
}
