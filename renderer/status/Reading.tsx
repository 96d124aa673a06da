import type { ReactNode } from 'react'
import { useStatus } from './context.ts'

/** How much of the history has been read, and what that means here. Nothing, once it is all read. */
export function Reading({ children }: { children?: ReactNode }) {
  const { indexing } = useStatus()
  if (!indexing) return null
  return (
    <div className="stack tight">
      <progress aria-label="Reading history" value={indexing.done} max={indexing.total} />
      {children && <small>{children}</small>}
    </div>
  )
}
