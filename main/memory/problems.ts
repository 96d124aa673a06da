import type { Problem } from '../../shared/problem.ts'
import { log } from './log.ts'
import type { Sqlite } from './sqlite.ts'

export type NewProblem = Omit<Problem, 'since'>

/** Logged when it starts. Raising it again unchanged writes nothing, so a caller need not remember. */
export function raiseProblem(memory: Sqlite, { code, severity, message, remedy, action }: NewProblem): void {
  const known = memory.get<Problem>('SELECT severity, message, remedy FROM problem WHERE code = ?', code)
  if (known?.message === message && known.remedy === remedy && known.severity === severity) return
  memory.transaction(() => {
    memory.run(
      `INSERT INTO problem VALUES (:code, :severity, :message, :remedy, :action, :since)
       ON CONFLICT DO UPDATE SET severity = :severity, message = :message, remedy = :remedy, action = :action`,
      { code, severity, message, remedy, action: action ?? null, since: Date.now() },
    )
    if (!known) log(memory, { status: 'problem', cause: message })
  })
}

export function clearProblem(memory: Sqlite, code: string): void {
  const message = memory.value<string>('SELECT message FROM problem WHERE code = ?', code)
  if (message === undefined) return
  memory.transaction(() => {
    memory.run('DELETE FROM problem WHERE code = ?', code)
    log(memory, { status: 'resolved', cause: message })
  })
}

/** Makes `current` the only problems whose code starts with `prefix`. */
export function setProblems(memory: Sqlite, prefix: string, current: NewProblem[]): void {
  for (const [code] of memory.tuples<[string]>('SELECT code FROM problem WHERE instr(code, ?) = 1', prefix)) {
    if (!current.some((problem) => problem.code === code)) clearProblem(memory, code)
  }
  for (const problem of current) raiseProblem(memory, problem)
}

export function listProblems(memory: Sqlite): Problem[] {
  return memory
    .all<Problem>("SELECT * FROM problem ORDER BY severity = 'notice', severity, since")
    .map((problem) => ({ ...problem, action: problem.action ?? undefined }))
}
