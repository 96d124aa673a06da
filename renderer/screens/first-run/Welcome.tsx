import prettyBytes from 'pretty-bytes'
import { count } from '../../../shared/format.ts'
import { useQuery } from '../../api/use-query.ts'
import { Loaded, Notice } from '../../components/feedback.tsx'
import { Figures, Path } from '../../components/layout.tsx'
import { whole } from '../../lib/format.ts'
import { useStatus } from '../../status/context.ts'
import { Reading } from '../../status/Reading.tsx'

export function Welcome() {
  const { totals, projects, problems } = useStatus()
  const unreadable = problems.filter(({ code }) => /^(store|engine)\./.test(code))
  const stores = useQuery('dbs', {})
  return (
    <>
      <p className="lead">
        It remembers every OpenCode session, so that your agent can recall what was decided and why. It reads OpenCode’s
        history and masks secrets. Nothing leaves this computer until you connect a project.
      </p>
      {unreadable.map(({ code, message, remedy }) => (
        <Notice key={code} tone="warning">
          <strong>{message}</strong>
          <p>{remedy}</p>
        </Notice>
      ))}
      <Loaded query={stores}>
        {(found) =>
          found.length || totals.sessions ? (
            <>
              <Figures
                figures={[
                  ['Projects', whole(projects.length)],
                  ['Sessions', whole(totals.sessions)],
                  ['Turns', whole(totals.turns)],
                ]}
              />
              <ul className="rows">
                {found
                  .filter(({ path, sessions }) => sessions || !unreadable.some(({ code }) => code.endsWith(path)))
                  .map(({ path, bytes, sessions }) => (
                    <li key={path} className="row">
                      <Path>{path}</Path>
                      <small className="grow end">
                        {count(sessions, 'session')}, {prettyBytes(bytes)}
                      </small>
                    </li>
                  ))}
              </ul>
            </>
          ) : (
            <Notice>
              No OpenCode history was found yet. It is picked up as soon as you use OpenCode. If yours is in an unusual
              place, name that in Settings afterwards.
            </Notice>
          )
        }
      </Loaded>
      <Reading>Still reading. You need not wait.</Reading>
    </>
  )
}
