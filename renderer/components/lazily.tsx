import { type ComponentType, createElement, useEffect } from 'react'
import { createStore, useStore } from '../lib/store.ts'
import { Button } from './Button.tsx'
import { Notice } from './feedback.tsx'

/** Like React's `lazy`, which would hold back a screen for 300 ms after its code had come. */
export function lazily<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const loaded = createStore<ComponentType<Props> | null>(null)
  return function Lazy(props) {
    useEffect(() => void load().then(loaded.set, () => loaded.set(NotLoaded)), [])
    const component = useStore(loaded)
    return component && createElement(component, props)
  }
}

/** A browser remembers a failed import, so only a reload tries it again. */
function NotLoaded() {
  return (
    <div className="page-body">
      <div className="page-column">
        <Notice tone="danger" action={<Button label="Reload" onPress={() => location.reload()} />}>
          This screen could not be loaded.
        </Notice>
      </div>
    </div>
  )
}
