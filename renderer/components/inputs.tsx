import { Search } from 'lucide-react'
import { type ComponentProps, type ReactNode, useId } from 'react'

interface Control<Value> {
  label: string
  value: Value
  onChange: (value: Value) => void
}
type InputProps = Control<string> & Omit<ComponentProps<'input'>, 'value' | 'onChange'>
type Options<Value> = readonly (readonly [value: Value, label: string, hint?: string])[]

/** An input whose label is only spoken. */
export function Input({ label, onChange, ...input }: InputProps) {
  return (
    <input
      aria-label={label}
      spellCheck={false}
      autoComplete="off"
      // A saved secret is shown by a stand-in, which can only be replaced as a whole.
      onFocus={({ target }) => target.type === 'password' && target.select()}
      {...input}
      onChange={(event) => onChange(event.target.value)}
    />
  )
}

export function Field({ hint, beside, ...input }: InputProps & { hint?: ReactNode; beside?: ReactNode }) {
  const id = useId()
  return (
    <div className="field">
      <label htmlFor={id}>{input.label}</label>
      <div className="row">
        <Input id={id} aria-describedby={hint ? `${id}-hint` : undefined} {...input} />
        {beside}
      </div>
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  )
}

export function SearchInput(input: InputProps) {
  return (
    <div className="search">
      <Search />
      <Input type="search" placeholder={input.label} maxLength={2000} {...input} />
    </div>
  )
}

export function Select<Value extends string>({
  label,
  value,
  onChange,
  options,
}: Control<Value> & { options: Options<Value> }) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value as Value)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  )
}

export function Switch({ label, value, onChange, hint }: Control<boolean> & { hint?: string }) {
  return (
    <label className="switch row">
      <span className="grow">
        {label}
        {hint && <small>{hint}</small>}
      </span>
      <input type="checkbox" role="switch" aria-checked={value} checked={value} onChange={() => onChange(!value)} />
    </label>
  )
}

/** One of a few: a strip of segments, or cards when the options have hints. */
export function Choice<Value extends string>(props: Control<Value> & { options: Options<Value>; disabled?: boolean }) {
  const name = useId()
  return (
    <div role="radiogroup" aria-label={props.label} className={props.options[0]?.[2] ? 'choice-cards' : 'segments'}>
      {props.options.map(([option, text, hint]) => (
        <label key={option}>
          <input
            type="radio"
            name={name}
            disabled={props.disabled}
            checked={option === props.value}
            onChange={() => props.onChange(option)}
          />
          {text}
          {hint && <small>{hint}</small>}
        </label>
      ))}
    </div>
  )
}
