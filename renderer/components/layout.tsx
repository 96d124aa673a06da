import { type ReactNode, useId } from 'react'
import { ago, dateTime } from '../lib/format.ts'
import { createStore, useStore } from '../lib/store.ts'

interface Titled {
  title: string
  tools?: ReactNode
  children: ReactNode
}

/** A screen. With `fill` its children take the height and scroll by themselves. */
export function Page({ title, tools, children, fill }: Titled & { fill?: boolean }) {
  return (
    <div className="page" data-fill={fill}>
      <header className="page-header row wrap">
        <h1 className="grow">{title}</h1>
        {tools}
      </header>
      <div className="page-body">{fill ? children : <div className="page-column">{children}</div>}</div>
    </div>
  )
}

export function Card({ title, tools, children }: Titled) {
  const id = useId()
  return (
    <section className="card" aria-labelledby={id}>
      <header className="row wrap">
        <h2 id={id} className="grow">
          {title}
        </h2>
        {tools}
      </header>
      {children}
    </section>
  )
}

export function Figures({ figures }: { figures: [label: string, value: string, note?: string][] }) {
  return (
    <dl className="figures">
      {figures.map(([label, value, note]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>
            {value}
            {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  )
}

/** A path on one line. It loses its start when it is too long, as the end is what tells paths apart. */
export function Path({ children }: { children: string }) {
  return (
    <span className="path muted clip" title={children}>
      <bdi dir="ltr">{children}</bdi>
    </span>
  )
}

/** Long text as it is, in a box that the keyboard can scroll. */
export function Verbatim({ children }: { children: ReactNode }) {
  // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex
  return <pre tabIndex={0}>{children}</pre>
}

const clock = createStore(Date.now())
setInterval(() => clock.set(Date.now()), 60_000)

export function Ago({ time }: { time: number }) {
  return (
    <time className="muted" title={dateTime(time)}>
      {ago(time, useStore(clock))}
    </time>
  )
}
