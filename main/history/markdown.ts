import type { Transcript } from '../../shared/api/history.ts'
import type { Step } from '../../shared/turn.ts'

const SPEAKERS = { prompt: 'User', reply: 'User', note: 'Assistant', answer: 'Assistant', tool: 'Assistant' }

export function markdownOf({ session, turns }: Transcript): string {
  const facts = [`Session: ${code(session.id)}`, `Directory: ${code(session.directory)}`]
  let text = `# ${session.title.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>]/g, '\\$&')}\n\n- ${facts.join('\n- ')}\n`
  for (const turn of turns) {
    let previous: Step | undefined
    for (const step of turn.steps) {
      const speaker = SPEAKERS[step.kind]
      if (!previous || SPEAKERS[previous.kind] !== speaker) {
        const detail = speaker === 'User' ? !previous && new Date(turn.created).toISOString() : turn.model
        text += `\n## ${speaker}${detail ? ` (${detail})` : ''}\n`
      }
      text += `${step.kind === 'tool' && previous?.kind === 'tool' ? '' : '\n'}${stepText(step)}\n`
      previous = step
    }
    if (turn.outcome !== 'answered') text += `\n_This turn is ${turn.outcome}._\n`
  }
  return text
}

function stepText(step: Step): string {
  if (step.kind !== 'tool') return step.text.trimEnd()
  const line = `- ${code(`${step.tool} ${step.target}`.trim())}${step.outcome ? `: ${code(step.outcome)}` : ''}`
  if (!step.output) return line
  const fence = backticks(step.output, 3)
  return `${line}\n${`${fence}\n${step.output}\n${fence}`.replace(/^/gm, '  ')}`
}

function code(text: string): string {
  const quote = backticks(text, 1)
  const padding = text.includes('`') ? ' ' : ''
  return quote + padding + text.replaceAll('\n', ' ') + padding + quote
}

/** More in a row than the text has, so that it cannot close them. */
function backticks(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least))
}
