import { count } from '../../shared/format.ts'
import { Badge } from '../components/feedback.tsx'
import { Ago, Card } from '../components/layout.tsx'
import { folderName, titleOf } from '../lib/format.ts'
import { useStatus } from './context.ts'

export function Recent({ open }: { open: (route: string) => unknown }) {
  const { recent } = useStatus()
  return (
    <Card title="Recent ingestions" tools={recent.length > 0 && <small>Click one to reingest it</small>}>
      {!recent.length && <p className="muted">Finished turns of connected projects appear here.</p>}
      <ul className="rows">
        {recent.map((ingestion) => (
          <li key={ingestion.session}>
            <button
              type="button"
              className="row grow row-button"
              onClick={() => open(`overview?reingest=${encodeURIComponent(ingestion.session)}`)}
            >
              <span className="grow">
                <span className="clip">{titleOf(ingestion)}</span>
                <small className="clip">
                  {folderName(ingestion.directory)} · {count(ingestion.turns, 'turn')} · <Ago time={ingestion.time} />
                </small>
              </span>
              <Badge>{ingestion.state}</Badge>
            </button>
          </li>
        ))}
      </ul>
    </Card>
  )
}
