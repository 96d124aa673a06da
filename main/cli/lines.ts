import type { Problem } from '../../shared/problem.ts'

export function problemLines({ severity, message, remedy }: Omit<Problem, 'since'>): string {
  return `${severity === 'notice' ? 'Note' : 'Problem'}: ${message}\n  ${remedy}`
}
