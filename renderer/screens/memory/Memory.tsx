import './memory.css'
import { SearchX, Waypoints } from 'lucide-react'
import { useState } from 'react'
import type { Entity, Fact } from '../../../shared/api/recall.ts'
import { useQuery } from '../../api/use-query.ts'
import { Button } from '../../components/Button.tsx'
import { Badge, Empty, Loaded } from '../../components/feedback.tsx'
import { submitting } from '../../components/Form.tsx'
import { SearchInput } from '../../components/inputs.tsx'
import { Card, Page } from '../../components/layout.tsx'
import { date, titleOf } from '../../lib/format.ts'
import { href } from '../../lib/route.ts'
import { isConnected, useStatus } from '../../status/context.ts'
import { ProjectSelect } from '../../status/pickers.tsx'
import { Graph } from './Graph.tsx'

const MOST_SOURCES = 4

export function Memory() {
  const { projects, destination } = useStatus()
  const fed = projects.filter((project) => isConnected(project) || project.confirmed + project.sent > 0)
  const [chosen, setChosen] = useState('')
  // Fixed at the first sight, since the order of projects follows the user's work.
  if (fed[0] && !fed.some(({ directory }) => directory === chosen)) setChosen(fed[0].directory)
  const [typed, setTyped] = useState('')
  const [query, setQuery] = useState('')

  const off = destination.server === 'none'
  if (off || !fed.length) {
    return (
      <Page title="Memory">
        <Empty icon={Waypoints} title={off ? 'Facts need Graphiti' : 'No project is connected'}>
          Graphiti turns sessions into facts: what was decided, when it held and what replaced it.
          <a className="button primary" href={off ? '#settings' : '#overview'}>
            {off ? 'Set up Graphiti' : 'Connect a project'}
          </a>
        </Empty>
      </Page>
    )
  }
  return (
    <Page
      title="Memory"
      tools={
        // Each search calls the user's embedder, so it waits for Enter.
        <form className="row" onSubmit={submitting(() => setQuery(typed.trim()))}>
          <SearchInput label="Search facts" value={typed} onChange={setTyped} />
          <Button label="Search" submit />
          <ProjectSelect all={null} among={fed} value={chosen} onChange={setChosen} />
        </form>
      }
    >
      <Results key={`${chosen} ${query}`} directory={chosen} query={query} />
    </Page>
  )
}

function Results({ directory, query }: { directory: string; query: string }) {
  const found = useQuery('facts', { directory, query }, { live: false })
  const [entity, setEntity] = useState<Entity>()
  const around = useQuery('neighbours', entity && found.data?.hasGraph ? { directory, entity: entity.id } : null, {
    live: false,
  })
  return (
    <Loaded query={around.error ? around : found}>
      {({ facts: matches }) => {
        if (!matches.length) {
          return (
            <Empty
              icon={query ? SearchX : Waypoints}
              title={query ? 'No fact matches' : 'Ask what this project has learned'}
            >
              {query
                ? 'Try other words. Facts come from confirmed turns.'
                : 'Try “database”, “conventions” or “why did we”.'}
            </Empty>
          )
        }
        const graph = [...new Map([...matches, ...(around.data?.facts ?? [])].map((fact) => [fact.id, fact])).values()]
        const listed = entity ? graph.filter(({ from, to }) => from.id === entity.id || to.id === entity.id) : matches
        const named = graph.filter(({ from, to }) => from.name && to.name)
        return (
          <div className="columns">
            {named.length > 0 && (
              <Card title="Entities" tools={<small>Choose one to see its facts</small>}>
                <Graph
                  facts={named}
                  selected={entity?.id}
                  onSelect={(next) => setEntity(next.id === entity?.id ? undefined : next)}
                />
              </Card>
            )}
            <Card
              title={entity ? `Facts about ${entity.name}` : 'Facts'}
              tools={entity && <Button look="quiet" label="Show all" onPress={() => setEntity(undefined)} />}
            >
              <ul className="rows">
                {listed.map((fact) => (
                  <FactRow key={fact.id} fact={fact} />
                ))}
              </ul>
            </Card>
          </div>
        )
      }}
    </Loaded>
  )
}

function FactRow({ fact: { text, validAt, invalidAt, replacedBy, sources } }: { fact: Fact }) {
  // An episode can hold several turns of a session, and the first leads to them all.
  const bySession = sources.filter(
    (source, index) => sources.findIndex(({ session }) => session === source.session) === index,
  )
  const since = validAt === null ? '' : `${invalidAt === null ? 'Since' : 'From'} ${date(validAt)}`
  const until = invalidAt === null ? '' : `${since ? ' until' : 'Until'} ${date(invalidAt)}`
  return (
    <li>
      <div className="grow stack tight">
        <p className={invalidAt === null ? undefined : 'muted'}>{text}</p>
        <small className="row wrap">
          <Badge>{invalidAt === null ? 'current' : 'superseded'}</Badge>
          {since + until}
          {bySession.slice(0, MOST_SOURCES).map((source) => (
            <a
              key={source.session}
              className="clip"
              href={href('history', { session: source.session, turn: source.turn })}
            >
              Source: {titleOf(source)}
            </a>
          ))}
        </small>
        {replacedBy && <small className="replacement">Replaced by: {replacedBy}</small>}
      </div>
    </li>
  )
}
