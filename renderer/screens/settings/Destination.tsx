import { HIDDEN } from '../../../shared/api/settings.ts'
import { Choice, Field, Select } from '../../components/inputs.tsx'
import type { Draft } from './draft.ts'
import { FIELDS } from './fields.ts'
import { Fixed, LinkTester, Options } from './Option.tsx'

const PLACES = [
  ['builtin', 'Run Graphiti on this computer', 'Set up for you. Needs uv and an LLM.'],
  ['detect', 'Use my Graphiti server', 'REST or MCP, here or elsewhere.'],
  ['none', 'Only this computer for now', 'Search and recall. No graph, no cost.'],
] as const

const KINDS = [
  ['detect', 'Detect it'],
  ['rest', 'REST server'],
  ['mcp', 'MCP server'],
  ['episodes', 'POST /v1/episodes'],
] as const

export const placeOf = ({ shown: { graphitiApi } }: Draft) =>
  PLACES.find(([place]) => place === graphitiApi)?.[0] ?? 'detect'

export function Destination({ draft }: { draft: Draft }) {
  const place = placeOf(draft)
  const fixed = !!draft.view.fixed.graphitiApi
  const setApi = (api: string) => draft.set('graphitiApi', api)
  return (
    <>
      <Choice label="Where memory goes" options={PLACES} disabled={fixed} value={place} onChange={setApi} />
      {fixed && (
        <small>
          <Fixed draft={draft} name="graphitiApi" />
        </small>
      )}
      {place === 'detect' && (
        <>
          <Options draft={draft} names={['graphitiUrl', 'graphitiKey']} />
          <details>
            <summary>More options</summary>
            <Options draft={draft} names={['graphitiReadUrl', 'confirmSeconds']}>
              {!fixed && (
                <div className="field">
                  <span>{FIELDS.graphitiApi.label}</span>
                  <Select
                    label={FIELDS.graphitiApi.label}
                    options={KINDS}
                    value={draft.shown.graphitiApi}
                    onChange={setApi}
                  />
                </div>
              )}
            </Options>
          </details>
          <LinkTester label="Test connection" draft={draft} link="graphiti" />
        </>
      )}
      {place === 'builtin' && (
        <>
          <Options draft={draft} names={['llmUrl', 'llmModel']}>
            <LlmKey draft={draft} />
          </Options>
          <details>
            <summary>More options</summary>
            <Options draft={draft} names={['embedderUrl', 'embedderModel', 'databaseUrl']} />
          </details>
          <LinkTester label="Test LLM" draft={draft} link="llm" />
        </>
      )}
    </>
  )
}

function LlmKey({ draft }: { draft: Draft }) {
  const { llmKey, canSaveLlmKey } = draft.view
  let hint = 'Kept in your system’s keyring. Ollama needs none.'
  if (llmKey === 'variable') hint = 'Set by OPENAI_API_KEY.'
  else if (!canSaveLlmKey) hint = 'There is no keyring to keep it in. Set OPENAI_API_KEY and start again.'
  return (
    <Field
      label="API key"
      type="password"
      hint={hint}
      readOnly={!canSaveLlmKey}
      value={draft.llmKey ?? (llmKey === 'missing' ? '' : HIDDEN)}
      onChange={draft.setLlmKey}
    />
  )
}
