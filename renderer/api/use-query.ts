import { useEffect, useState } from 'react'
import type { Input, MethodName, Output } from '../../shared/api/index.ts'
import { useStore } from '../lib/store.ts'
import { call, changes } from './client.ts'
import { createLoader } from './loader.ts'

export interface Query<Data> {
  /** The last answer. It stays while the next is on its way, so that nothing flickers. */
  data?: Data
  error?: string
  /** True until the answer to the present input has come. */
  loading: boolean
  reload: () => void
}

/** Calls a method whenever its input changes and, if `live`, whenever the engine reports a change. Null asks nothing. */
export function useQuery<Name extends MethodName>(
  name: Name,
  input: Input<Name> | null,
  { live = true } = {},
): Query<Output<Name>> & { answered?: Input<Name> } {
  const parse = (key: string) => JSON.parse(key) as Input<Name>
  const [loader] = useState(() => createLoader((key) => call(name, parse(key))))
  const key = input ? JSON.stringify(input) : undefined
  const answer = useStore(loader.answer)

  useEffect(() => {
    if (!key) loader.answer.set({})
    loader.load(key)
    const unsubscribe = changes.subscribe(() => live && !document.hidden && loader.refresh())
    return () => {
      unsubscribe()
      loader.load(undefined)
    }
  }, [loader, key, live])

  const reload = () => loader.load(key)
  if (!key || !answer.key) return { loading: !!key, reload }
  return { data: answer.data, error: answer.error, answered: parse(answer.key), loading: answer.key !== key, reload }
}
