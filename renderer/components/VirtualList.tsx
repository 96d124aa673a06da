import { type KeyboardEvent, type ReactNode, useEffect, useId, useLayoutEffect, useRef, useState } from 'react'

export interface Row {
  content: ReactNode
  selected: boolean
  select: () => void
}

interface VirtualListProps {
  label: string
  count: number
  rowHeight: number
  /** Undefined for a row that has not been loaded. */
  rowAt: (index: number) => Row | undefined
  onScroll?: (firstVisible: number) => void
}

const SPARE_ROWS = 4
/** A list that replaces a focused one takes over its focus, as when results arrive just after Down was pressed. */
let focusIsLeft = false

/**
 * A list box that draws only the rows in view. React Aria's builds a node for every item and so needs them all;
 * this one needs only their number, and costs the same at any length.
 */
export function VirtualList({ label, count, rowHeight, rowAt, onScroll }: VirtualListProps) {
  const id = useId()
  const box = useRef<HTMLDivElement>(null)
  const [first, setFirst] = useState(0)
  const [inView, setInView] = useState(Math.ceil(innerHeight / rowHeight))
  const [active, setActive] = useState(0)
  useLayoutEffect(() => {
    const element = box.current!
    if (focusIsLeft) element.focus()
    return () => {
      focusIsLeft = document.activeElement === element
      queueMicrotask(() => (focusIsLeft = false))
    }
  }, [])
  useEffect(() => {
    const element = box.current!
    const observer = new ResizeObserver(() => setInView(Math.ceil(element.clientHeight / rowHeight)))
    observer.observe(element)
    return () => observer.disconnect()
  }, [rowHeight])

  function onKeyDown(event: KeyboardEvent) {
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: inView - 1, PageUp: 1 - inView, End: count, Home: -count }
    const step = (steps as Partial<Record<string, number>>)[event.key]
    if (step === undefined && event.key !== 'Enter' && event.key !== ' ') return
    event.preventDefault()
    // The first step down in a fresh list takes its first row, and does not pass it over.
    const from = event.key === 'ArrowDown' && !active && !rowAt(0)?.selected ? -1 : active
    const index = Math.max(0, Math.min(count - 1, from + (step ?? 0)))
    const { scrollTop, clientHeight } = box.current!
    box.current!.scrollTop = Math.min(index * rowHeight, Math.max(scrollTop, (index + 1) * rowHeight - clientHeight))
    choose(index)
  }

  function choose(index: number) {
    setActive(index)
    rowAt(index)?.select()
  }

  const start = Math.max(0, first - SPARE_ROWS)
  const end = Math.min(count, first + inView + SPARE_ROWS)
  /* oxlint-disable jsx-a11y/prefer-tag-over-role, jsx-a11y/click-events-have-key-events -- the box has the keys */
  return (
    <div
      ref={box}
      className="virtual-list"
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={active >= start && active < end ? `${id}-${active}` : undefined}
      onKeyDown={onKeyDown}
      onScroll={(event) => {
        const index = Math.floor(event.currentTarget.scrollTop / rowHeight)
        setFirst(index)
        onScroll?.(index)
      }}
    >
      <div style={{ height: count * rowHeight }}>
        {Array.from({ length: Math.max(0, end - start) }, (_, offset) => {
          const index = start + offset
          const row = rowAt(index)
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              role="option"
              tabIndex={undefined}
              aria-label={row ? undefined : 'Loading'}
              aria-selected={row?.selected ?? false}
              aria-posinset={index + 1}
              aria-setsize={count}
              data-active={index === active || undefined}
              style={{ top: index * rowHeight, height: rowHeight }}
              onClick={() => choose(index)}
            >
              {row?.content}
            </div>
          )
        })}
      </div>
    </div>
  )
}
