import { Lock, PlugZap } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Check } from '../../../shared/api/method.ts'
import type { OptionName } from '../../../shared/settings.ts'
import { call } from '../../api/client.ts'
import { useAction } from '../../api/use-action.ts'
import { Button } from '../../components/Button.tsx'
import { Checks } from '../../components/feedback.tsx'
import { Field, Switch } from '../../components/inputs.tsx'
import { whole } from '../../lib/format.ts'
import { DEFAULTS, type Draft, type Link } from './draft.ts'
import { FIELDS } from './fields.ts'

type Plain = Exclude<OptionName, 'opencodeServers'>

const asText = (value: string | number | boolean | null) =>
  typeof value === 'number' && value >= 10_000 ? whole(value) : String(value ?? '')

export function Options({ draft, names, children }: { draft: Draft; names: Plain[]; children?: ReactNode }) {
  return (
    <div className="fields">
      {names.map((name) => (
        <Option key={name} draft={draft} name={name} />
      ))}
      {children}
    </div>
  )
}

export function Option({ draft, name }: { draft: Draft; name: Plain }) {
  const { label, hint, empty, kind } = FIELDS[name]
  const value = draft.shown[name]
  const fixed = draft.view.fixed[name]
  if (typeof value === 'boolean')
    return <Switch label={label} hint={hint} value={value} onChange={(on) => draft.set(name, on)} />
  return (
    <Field
      label={label}
      type={kind === 'password' ? kind : 'text'}
      placeholder={empty ?? asText(DEFAULTS[name])}
      readOnly={!!fixed}
      hint={fixed ? <Fixed draft={draft} name={name} /> : hint}
      value={asText(value)}
      onChange={(text) => draft.set(name, text)}
    />
  )
}

/** An app that starts at login has no shell variables, hence the offer. */
export function Fixed({ draft, name }: { draft: Draft; name: OptionName }) {
  const fixed = draft.view.fixed[name]
  if (!fixed) return null
  return (
    <span className="fixed">
      <Lock /> Set by <code>{fixed.variable}</code>
      {fixed.saved ? ', and saved.' : '. '}
      {!fixed.saved && (
        <Button look="quiet" label="Save for starts at login" onPress={() => call('saveFixed', { option: name })} />
      )}
    </span>
  )
}

/** Its results go when anything is typed, as they were about other values. */
export function LinkTester({ label, draft, link }: { label: string; draft: Draft; link: Link }) {
  return <Tester key={draft.edits} label={label} run={() => draft.test(link)} />
}

/** A button that runs checks, and their results. */
export function Tester({ label, run }: { label: string; run: () => Promise<Check[]> }) {
  const [checks, setChecks] = useState<Check[]>([])
  const action = useAction((detail) => setChecks([{ name: '', result: 'failed', detail }]))
  return (
    <div>
      <Button
        label={label}
        icon={PlugZap}
        pending={action.pending}
        onPress={() => action.run(() => run().then(setChecks))}
      />
      <Checks checks={checks} />
    </div>
  )
}
