import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react'
import { type ReactNode, useEffect, useRef } from 'react'
import type { Check } from '../../shared/api/method.ts'
import type { Query } from '../api/use-query.ts'
import { Button } from './Button.tsx'

export type Tone = 'good' | 'info' | 'warning' | 'danger' | 'plain'

const ICONS = { good: CircleCheck, info: Info, plain: Info, warning: TriangleAlert, danger: CircleAlert }

export function Notice({ tone = 'plain', children, action }: { tone?: Tone; children: ReactNode; action?: ReactNode }) {
  const Icon = ICONS[tone]
  return (
    <div className="notice" data-tone={tone} role={tone === 'danger' ? 'alert' : undefined}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  )
}

const BADGE_TONES: Partial<Record<string, Tone>> = {
  confirmed: 'good',
  resolved: 'good',
  current: 'good',
  connected: 'good',
  sent: 'info',
  paused: 'warning',
  retrying: 'warning',
  parked: 'danger',
  problem: 'danger',
  failed: 'danger',
}

/** A state, in the same colour wherever it is shown. */
export function Badge({ children }: { children: string }) {
  return (
    <span className="badge" data-tone={BADGE_TONES[children] ?? 'plain'}>
      {children}
    </span>
  )
}

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  )
}

/** It fades in late, so a quick answer shows no spinner at all. */
function Loading() {
  return (
    <output className="empty loading" aria-label="Loading">
      <LoaderCircle className="spinning" />
    </output>
  )
}

export function Loaded<Data>({ query, children }: { query: Query<Data>; children: (data: Data) => ReactNode }) {
  if (query.data !== undefined) return children(query.data)
  if (!query.error || query.loading) return <Loading />
  return (
    <Notice tone="danger" action={<Button label="Try again" onPress={query.reload} />}>
      {query.error}
    </Notice>
  )
}

export function Checks({ checks }: { checks: Check[] }) {
  const list = useRef<HTMLUListElement>(null)
  useEffect(() => {
    if (checks.length) list.current?.scrollIntoView({ block: 'nearest' })
  }, [checks])
  return (
    <ul ref={list} className="checks" aria-live="polite">
      {checks.map(({ name, result, detail, remedy }) => {
        const tone = ({ ok: 'good', warning: 'warning', failed: 'danger' } as const)[result]
        const Icon = ICONS[tone]
        return (
          <li key={name + detail} data-tone={tone}>
            <Icon aria-label={result} />
            <div className="grow">
              {name && <strong>{name}: </strong>}
              {detail}
              {remedy && <p className="muted">{remedy}</p>}
            </div>
          </li>
        )
      })}
    </ul>
  )
}
