import type { Step } from '../../../shared/turn.ts'
import { saveCalls } from '../../memory/calls.ts'
import { assignProject } from '../../memory/projects-identity.ts'
import { type Project, projectById } from '../../memory/projects.ts'
import { indexTitle, indexTurn } from '../../memory/search-index.ts'
import { type Reading, readingOf, saveReading, type Source } from '../../memory/sessions-read.ts'
import { disownTurns, lastStanding, saveSession, type SessionRow, sessionRow } from '../../memory/sessions.ts'
import { turnsOfSession } from '../../memory/turns.ts'
import type { SessionHeader } from '../../opencode/session.ts'
import { isExcludedAt } from '../connections.ts'
import type { Config, Context } from '../context.ts'
import type { Findings, Terms } from './prepare.ts'
import { markDeleted, type PurgeReason, purgeSession, scrub } from './purge.ts'
import { type Holder, moveTurns, writeTurns } from './write-turns.ts'

/** Whether a session may be read, and into which project. */
interface Admission {
  project: Project
  withheld: PurgeReason | null
  terms: Terms
}

interface Entry {
  id: string
  /** Its `revision` is the one that the reading started from. */
  reading: Reading
  write?(): void
}

/**
 * Sessions of one source on their way into the memory. All the slow work happens as they are added, so that the
 * transaction in `commit` is short.
 */
export class Batch {
  readonly #config: Config
  readonly #context: Context
  readonly #source: Source
  readonly #entries: Entry[] = []
  readonly #admissions = new Map<string, Admission>()
  readonly #earlierAdmissions: Map<string, Admission> | undefined
  readonly #projects = new Map<string, Project>()
  readonly #turnsToIndex = new Map<number, Step[]>()
  readonly #titlesToIndex = new Map<number, string>()
  #purged = false

  constructor(context: Context, source: Source, earlier?: Batch) {
    this.#earlierAdmissions = earlier && earlier.#admissions
    this.#context = context
    this.#source = source
    this.#config = context.config()
  }

  admit(header: SessionHeader): Admission {
    const parent = header.parent ? this.#standingOf(header.parent) : undefined
    const project = parent?.project ?? this.#projectOf(header)
    const { excluded, forgottenAt } = this.#context.connection(project)
    const forgotten =
      parent?.withheld ||
      (forgottenAt > 0 && header.updated <= forgottenAt) ||
      this.#config.forgottenSessions.some((id) => id === header.id || id === header.parent)
    const strayed = parent && header.directory !== project.directory && isExcludedAt(this.#context, header.directory)
    const withheld = excluded || strayed ? 'excluded' : forgotten ? 'forgotten' : null
    const terms = { forgottenAt, directory: project.directory, includeToolOutput: this.#config.includeToolOutput }
    const admission: Admission = { project, withheld, terms }
    this.#admissions.set(header.id, admission)
    return admission
  }

  #standingOf(id: string): { project?: Project; withheld: unknown } | undefined {
    const admitted = this.#admissions.get(id) ?? this.#earlierAdmissions?.get(id)
    if (admitted) return admitted
    const { memory } = this.#context
    const known = lastStanding(memory, id)
    return known && { withheld: known.withheld, project: projectById(memory, known.projectId) }
  }

  #projectOf(header: SessionHeader): Project {
    const { memory } = this.#context
    const origin = `${header.repository} ${header.directory}`
    let project = this.#projects.get(origin)
    if (!project) {
      project = projectById(memory, assignProject(memory, header, lastStanding(memory, header.id)?.projectId))!
      this.#projects.set(origin, project)
    }
    return project
  }

  /** Records only that the session was looked at. */
  skip(id: string, reading: Reading): void {
    this.#entries.push({ id, reading })
  }

  withhold(id: string, project: Project, reason: PurgeReason, reading: Reading): void {
    const write = () => {
      this.#purged = purgeSession(this.#context, id, reason) || this.#purged
      this.#context.memory.run('REPLACE INTO withheld VALUES (?, ?)', id, project.id)
    }
    this.#entries.push({ id, reading: { ...reading, cursor: null, due: null, fault: null }, write })
  }

  /** With `dropped`, the source has lost the session's earlier turns, which is no undo. */
  add(
    header: SessionHeader,
    project: Project,
    findings: Findings,
    reading: Reading,
    { deleted = false, dropped = false } = {},
  ): void {
    const write = () => {
      if (dropped) disownTurns(this.#context.memory, header.id)
      this.#write({ ...header, title: findings.title }, project, findings)
      if (deleted) markDeleted(this.#context, header.id)
    }
    this.#entries.push({ id: header.id, reading, write })
  }

  #write(header: SessionHeader, project: Project, findings: Findings): void {
    const context = this.#context
    const { memory } = context
    const row = sessionRow(memory, header.id)
    if (!row) memory.run('DELETE FROM withheld WHERE opencode_id = ?', header.id)
    const holder: Holder = { rowId: row?.id ?? 0, project, isSubagent: !!header.parent, toIndex: this.#turnsToIndex }
    if (row && !this.#outranks(header, row)) {
      holder.project = projectById(memory, row.projectId)!
    } else {
      holder.rowId = saveSession(memory, header, project.id, this.#source.address)
      if (row?.title !== header.title) this.#titlesToIndex.set(holder.rowId, header.title)
      if (row && row.projectId !== project.id) moveTurns(context, holder, projectById(memory, row.projectId)!)
    }
    saveCalls(memory, holder.rowId, findings.calls)
    if (!row || !this.#isSuperseded(header, row, findings)) writeTurns(context, this.#source, holder, findings)
  }

  /** Where several sources have a session, the one that was updated last names it and places it. */
  #outranks(header: SessionHeader, row: SessionRow): boolean {
    const { address, kind } = this.#source
    return (
      row.source === address || header.updated > row.updated || (header.updated === row.updated && kind === 'database')
    )
  }

  /** The legacy files stay as they were after an import, so they know nothing of a later undo. */
  #isSuperseded(header: SessionHeader, row: SessionRow, { held }: Findings): boolean {
    if (this.#source.kind !== 'legacy' || row.updated <= header.updated || row.source === this.#source.address)
      return false
    return turnsOfSession(this.#context.memory, row.id)[0]?.key === [...held][0]
  }

  /** Returns the sessions that must be read again, because another process or a change of settings came between. */
  commit(alongside?: () => void): string[] {
    if (!this.#entries.length) return []
    const { memory } = this.#context
    const overtaken = memory.transaction(() => {
      const sourceGone = !memory.value('SELECT 1 FROM source WHERE id = ?', this.#source.id)
      if (sourceGone || this.#context.config() !== this.#config) return this.#entries
      const stale = this.#entries.filter((entry) => !this.#apply(entry))
      alongside?.()
      // Last and in order, since any other write makes the index start a new segment.
      const ids = [...this.#turnsToIndex.keys()].sort((a, b) => a - b)
      for (const id of ids.filter((each) => memory.value('SELECT 1 FROM turn WHERE id = ?', each))) {
        indexTurn(memory, id, this.#turnsToIndex.get(id)!)
      }
      for (const [rowId, title] of this.#titlesToIndex) {
        if (!this.#purged || memory.value('SELECT 1 FROM session WHERE id = ?', rowId)) indexTitle(memory, rowId, title)
      }
      return stale
    })
    if (this.#purged) scrub(this.#context)
    return overtaken.map((entry) => entry.id)
  }

  #apply(entry: Entry): boolean {
    const { memory } = this.#context
    const { id, reading } = entry
    if ((readingOf(memory, this.#source, id)?.revision ?? 0) !== reading.revision) return false
    entry.write?.()
    saveReading(memory, this.#source, id, { ...reading, revision: reading.revision + 1 })
    return true
  }
}
