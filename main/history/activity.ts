import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Inspection } from '../../shared/api/history.ts'
import type { Scope } from '../../shared/api/usage.ts'
import type { Context } from '../engine/context.ts'
import type { FoundSession } from '../memory/find-session.ts'
import { statOf } from '../opencode/folders.ts'
import { fields, list, text } from '../opencode/json.ts'
import type { ToolCall } from '../opencode/message.ts'
import { cleanText, relative, targetOf } from '../opencode/steps.ts'
import { loadRedactor } from '../redact/index.ts'
import { statusOf, withDetails } from './details.ts'

const WRITES = new Set(['write', 'edit', 'multiedit', 'patch', 'apply_patch'])
/** Where OpenCode's plan mode may write. */
const PLAN = /(^|[\\/])\.?opencode[\\/]plans[\\/][^\\/]+\.md$/
const MOST_PLAN_BYTES = 2 ** 20

/** What a session did, from its tool calls, which every version records alike. */
export async function activityOf(
  context: Context,
  session: FoundSession,
  scope: Pick<Scope, 'db' | 'channel'>,
): Promise<Pick<Inspection, 'tools' | 'changedFiles' | 'todos' | 'plan'>> {
  const redact = await loadRedactor()
  const tools = new Map<string, Inspection['tools'][number]>()
  const changed = new Map<string, string>()
  let todos: unknown[] = []

  const note = (call: ToolCall) => {
    const tally = tools.get(call.name) ?? { tool: call.name, calls: 0, failed: 0 }
    const worked = statusOf(call) === 'completed'
    tools.set(call.name, { ...tally, calls: tally.calls + 1, failed: tally.failed + Number(!worked && !call.running) })
    if (!worked) return
    if (call.name === 'todowrite') todos = list(call.input.todos)
    if (!WRITES.has(call.name)) return
    const target = targetOf(call, session.directory) || text(call.input.target)
    for (const file of call.input.patchText ? target.split(', ') : [target]) {
      if (file) changed.set(file, text(call.input.content) || (changed.get(file) ?? ''))
    }
  }
  withDetails(context, session, scope, (details) => {
    for (const detail of details) {
      for (const part of detail.parts()) {
        if (part.call) note(part.call)
        // OpenCode's own snapshots also see what a command changed.
        const files = part.type === 'patch' ? part.text.split('\n').filter(Boolean) : []
        for (const file of files.map((path) => relative(path, session.directory)))
          changed.set(file, changed.get(file) ?? '')
      }
    }
  })

  const plan = [...changed.keys()].findLast((file) => PLAN.test(file))
  return {
    tools: [...tools.values()].sort((one, other) => other.calls - one.calls),
    changedFiles: [...changed.keys()].map((file) => cleanText(file, redact)).sort(),
    todos: todos.map(fields).map((todo) => ({
      content: cleanText(text(todo.content), redact),
      status: cleanText(text(todo.status), redact),
    })),
    plan: plan
      ? {
          path: cleanText(plan, redact),
          text: cleanText(onDisk(resolve(session.directory, plan)) ?? changed.get(plan)!, redact),
        }
      : null,
  }
}

function onDisk(path: string): string | undefined {
  const file = statOf(path)
  return file?.isFile() && file.size <= MOST_PLAN_BYTES ? readFileSync(path, 'utf8') : undefined
}
