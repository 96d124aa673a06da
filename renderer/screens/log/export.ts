import { stringify } from 'csv-stringify/browser/esm/sync'
import type { LogEntry } from '../../../shared/api/overview.ts'

const COLUMNS = ['time', 'status', 'directory', 'session', 'title', 'episode', 'cause']

export function saveLog(entries: LogEntry[], format: 'csv' | 'json'): void {
  const rows = entries.map((entry) => ({ ...entry, time: new Date(entry.time).toISOString() }))
  const text =
    format === 'csv'
      ? stringify(rows, { header: true, columns: COLUMNS, bom: true, escape_formulas: true })
      : JSON.stringify(rows, COLUMNS, 2)
  const link = document.createElement('a')
  link.href = URL.createObjectURL(new Blob([text]))
  link.download = `opencode-memory-log.${format}`
  link.click()
  URL.revokeObjectURL(link.href)
}
