import { useState } from 'react'
import type { Check } from '../../../shared/api/method.ts'
import type { SettingsView } from '../../../shared/api/settings.ts'
import { messageOf } from '../../../shared/errors.ts'
import { type OptionName, type Options, options } from '../../../shared/settings.ts'
import { call } from '../../api/client.ts'
import { FIELDS } from './fields.ts'

export const DEFAULTS = options.parse({})

/** An option as it is saved, or as the text in its field. */
type Typed = { [Name in OptionName]: Options[Name] | string }

export type Link = 'opencode' | 'graphiti' | 'llm'
export type Draft = ReturnType<typeof useDraft>

function fromField(name: OptionName, typed: unknown): unknown {
  if (typeof typed !== 'string') return typed
  if (!typed.trim()) return FIELDS[name].empty ? null : DEFAULTS[name]
  const number = Number(typed.replace(/[_, ](?=\d{3}(\D|$))/g, ''))
  // Text that is no number goes as it is, for the engine to refuse by name.
  return FIELDS[name].kind === 'number' && Number.isFinite(number) ? number : typed
}

/** The engine names an option by its key, and the user knows it by its label. */
function relabel(error: unknown): never {
  throw new Error(
    messageOf(error).replace(
      /^\w+/,
      (name) => (FIELDS[name as OptionName] as { label: string } | undefined)?.label ?? name,
    ),
  )
}

/** The settings with what the user has typed over them and not yet saved. */
export function useDraft(view: SettingsView) {
  const [typed, setTyped] = useState<Partial<Typed>>({})
  const [llmKey, setLlmKey] = useState<string>()
  const [base, setBase] = useState(view.values)
  const values = Object.fromEntries(
    (Object.keys(typed) as OptionName[])
      .map((name) => [name, fromField(name, typed[name])] as const)
      .filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(base[name])),
  )
  const [seen, setSeen] = useState(view)
  if (seen !== view) {
    setSeen(view)
    setBase(view.values)
  }

  function discard() {
    setTyped({})
    setLlmKey(undefined)
  }

  return {
    view,
    shown: { ...base, ...typed } as Typed,
    set: <Name extends OptionName>(name: Name, value: Typed[Name]) => setTyped((last) => ({ ...last, [name]: value })),
    llmKey,
    setLlmKey,
    edits: JSON.stringify([typed, llmKey]),
    changed: Object.keys(values).length > 0 || llmKey !== undefined,
    discard,
    test: (link: Link): Promise<Check[]> => call('test', { link, values, llmKey }).catch(relabel),
    async save() {
      const result = await call('saveSettings', { values, llmKey }).catch(relabel)
      // Read back before the draft goes, or the old values would flash up.
      setBase((await call('settings', {})).values)
      discard()
      return result
    },
  }
}
