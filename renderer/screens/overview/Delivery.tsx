import { count } from '../../../shared/format.ts'
import { call } from '../../api/client.ts'
import { Button } from '../../components/Button.tsx'
import { Card } from '../../components/layout.tsx'
import { toast } from '../../components/Toast.tsx'
import { compact, duration, whole } from '../../lib/format.ts'
import { useStatus } from '../../status/context.ts'

const KINDS = { rest: 'REST server', mcp: 'MCP server', episodes: 'Episodes server', builtin: 'Built-in Graphiti' }

async function cancel() {
  const { turns } = await call('cancelBackfill', {})
  toast(`Cancelled. ${count(turns, 'turn')} will not be sent.`)
}

export function BackfillProgress() {
  const { backfill, paused } = useStatus()
  if (!backfill) return null
  const { done, total, secondsLeft } = backfill
  return (
    <Card
      title="Backfill"
      tools={
        <>
          <Button
            label={paused ? 'Resume sending' : 'Pause sending'}
            onPress={() => call(paused ? 'resume' : 'pause', {})}
          />
          <Button label="Cancel backfill" onPress={cancel} />
        </>
      }
    >
      <progress aria-label="Backfill" value={done} max={total} />
      <small>
        {whole(done)} of {count(total, 'turn')}
        {!paused && secondsLeft !== null && ` · about ${duration(secondsLeft * 1000)} of work left`}
      </small>
    </Card>
  )
}

export function Today() {
  const { budget, destination } = useStatus()
  const { server, kind } = destination
  if (server === 'none') {
    return (
      <Card title="Graphiti" tools={<a href="#settings">Set up</a>}>
        <p className="muted">
          Search and recall work without it. With it, your agent also gets facts, and when they held.
        </p>
      </Card>
    )
  }
  return (
    <Card title="Today’s budget" tools={<a href="#settings">Change</a>}>
      <p>
        <strong>{compact(budget.used)}</strong>
        {budget.cap === null ? ' LLM tokens, with no daily cap' : ` of ${compact(budget.cap)} LLM tokens`}
      </p>
      {budget.cap !== null && <progress aria-label="Daily cap" value={budget.used} max={budget.cap} />}
      <small>
        {server === 'builtin' ? KINDS.builtin : `${kind ? KINDS[kind] : 'Graphiti'} at ${server}`}
        {kind && !destination.confirms && '. It cannot be read back, so turns stay “sent”.'}
      </small>
    </Card>
  )
}
