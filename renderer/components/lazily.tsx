import { type ComponentType, createElement, useEffect } from 'react'
import { createStore, useStore } from '../lib/store.ts'

/** Like React's `lazy`, which would hold back a screen for 300 ms after its code had come. */
export function lazily<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const loaded = createStore<ComponentType<Props> | null>(null)
  return function Lazy(props) {
    useEffect(() => void load().then(loaded.set), [])
    const component = useStore(loaded)
    return component && createElement(component, props)
  }
}
