import { useState } from 'react'
import { count } from '../../shared/format.ts'
import { useQuery } from '../api/use-query.ts'
import { Button } from '../components/Button.tsx'
import { Badge, Loaded, Notice } from '../components/feedback.tsx'
import { Verbatim } from '../components/layout.tsx'

/** The exact text of a session's episodes. */
export function Preview({ session, atFirst = 10 }: { session: string; atFirst?: number }) {
  const preview = useQuery('preview', { session }, { live: false })
  const [limit, setLimit] = useState(atFirst)
  return (
    <Loaded query={preview}>
      {(episodes) => (
        <>
          {!episodes.length && <Notice>This session has no finished turn to send.</Notice>}
          {episodes.slice(0, limit).map(({ name, group, body, state }, index) => (
            <div key={name} className="stack tight">
              <div className="row">
                <small className="grow clip" title={name}>
                  Episode {index + 1} of {episodes.length}, for the group <code>{group}</code>
                </small>
                <Badge>{state}</Badge>
              </div>
              <Verbatim>{body}</Verbatim>
            </div>
          ))}
          {episodes.length > limit && (
            <Button
              label={`Show ${count(episodes.length - limit, 'more episode')}`}
              onPress={() => setLimit(Infinity)}
            />
          )}
        </>
      )}
    </Loaded>
  )
}
