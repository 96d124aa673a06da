import { memo, useEffect, useRef } from 'react'
import type { Transcript } from '../../../shared/api/history.ts'
import { count } from '../../../shared/format.ts'
import type { Step, TextStep, ToolStep } from '../../../shared/turn.ts'
import { Badge } from '../../components/feedback.tsx'
import { Verbatim } from '../../components/layout.tsx'
import { dateTime } from '../../lib/format.ts'
import { Prose } from './Prose.tsx'

const SPEAKERS = { prompt: 'You', reply: 'You', answer: 'Assistant', note: 'Assistant' }

/** Folds each run of tool calls, with the notes between them, into one item. */
function fold(steps: Step[]): (TextStep | Step[])[] {
  const items: (TextStep | Step[])[] = []
  for (const step of steps) {
    const last = items.at(-1)
    if (Array.isArray(last) && (step.kind === 'tool' || step.kind === 'note')) last.push(step)
    else items.push(step.kind === 'tool' ? [step] : step)
  }
  return items
}

export const Turn = memo(function Turn({ turn, targeted }: { turn: Transcript['turns'][number]; targeted: boolean }) {
  const article = useRef<HTMLElement>(null)
  useEffect(() => {
    if (targeted) article.current?.scrollIntoView()
  }, [targeted])
  return (
    <article ref={article} className="turn stack tight" aria-current={targeted || undefined}>
      <div className="row">
        <small className="grow clip">{[dateTime(turn.created), turn.model].filter(Boolean).join(' · ')}</small>
        {turn.outcome !== 'answered' && <Badge>{turn.outcome}</Badge>}
        <Badge>{turn.delivery ?? 'local only'}</Badge>
      </div>
      {fold(turn.steps).map((item, index) =>
        Array.isArray(item) ? <Work key={index} steps={item} /> : <Text key={index} step={item} />,
      )}
    </article>
  )
})

function Text({ step }: { step: TextStep }) {
  return (
    <div className={`prose ${step.kind}`}>
      <span className="unseen">{SPEAKERS[step.kind]}: </span>
      <Prose text={step.text} />
    </div>
  )
}

function Work({ steps }: { steps: Step[] }) {
  const tools = steps.filter((step) => step.kind === 'tool')
  const failed = tools.filter(({ outcome }) => outcome).length
  return (
    <details className="work">
      <summary className="clip">
        {count(tools.length, 'tool call')}
        {failed > 0 && `, ${failed} failed`} · {[...new Set(tools.map(({ tool }) => tool))].join(', ')}
      </summary>
      {steps.map((step, index) =>
        step.kind === 'tool' ? <Tool key={index} step={step} /> : <small key={index}>{step.text}</small>,
      )}
    </details>
  )
}

function Tool({ step }: { step: ToolStep }) {
  return (
    <div>
      <code>
        <strong>{step.tool}</strong> {step.target} {step.outcome && <span className="failure">{step.outcome}</span>}
      </code>
      {step.output && <Verbatim>{step.output}</Verbatim>}
    </div>
  )
}
