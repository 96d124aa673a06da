import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from 'd3-force'
import type { Entity, Fact } from '../../../shared/api/recall.ts'

const MOST_ENTITIES = 24

interface Node extends Entity {
  x: number
  y: number
  facts: number
}

/** Places the best-connected entities, in percent of the picture. The same facts always give the same picture. */
function layOut(facts: Fact[], selected?: string) {
  const all = new Map<string, Node>()
  for (const entity of facts.flatMap(({ from, to }) => [from, to])) {
    all.set(entity.id, { ...entity, x: NaN, y: NaN, facts: (all.get(entity.id)?.facts ?? 0) + 1 })
  }
  const near = new Set(facts.flatMap(({ from, to }) => ([from.id, to.id].includes(selected!) ? [from.id, to.id] : [])))
  const rank = (node: Node) => node.facts + (near.has(node.id) ? facts.length : 0)
  const kept = new Set([...all.values()].sort((a, b) => rank(b) - rank(a)).slice(0, MOST_ENTITIES))
  const nodes = [...all.values()].filter((node) => kept.has(node))
  const links = facts
    .map((fact) => ({ fact, source: all.get(fact.from.id)!, target: all.get(fact.to.id)! }))
    .filter(({ source, target }) => kept.has(source) && kept.has(target))
  forceSimulation(nodes)
    .force('link', forceLink(links).distance(50))
    .force('apart', forceManyBody().strength(-160))
    .force('room', forceCollide(30))
    .force('x', forceX().strength(0.25))
    .force('y', forceY().strength(0.1))
    .stop()
    .tick(200)
  for (const [axis, margin] of [
    ['x', 13],
    ['y', 7],
  ] as const) {
    const low = Math.min(...nodes.map((node) => node[axis])) - 1
    const span = Math.max(...nodes.map((node) => node[axis])) + 1 - low
    for (const node of nodes) node[axis] = margin + ((node[axis] - low) / span) * (100 - 2 * margin)
  }
  return { nodes, links }
}

export function Graph({
  facts,
  selected,
  onSelect,
}: {
  facts: Fact[]
  selected?: string
  onSelect: (entity: Entity) => void
}) {
  const { nodes, links } = layOut(facts, selected)
  return (
    <div className="graph" style={{ height: 140 + 12 * nodes.length }}>
      <svg aria-hidden>
        {links.map(({ fact, source, target }) => (
          <line
            key={fact.id}
            x1={`${source.x}%`}
            y1={`${source.y}%`}
            x2={`${target.x}%`}
            y2={`${target.y}%`}
            strokeDasharray={fact.invalidAt === null ? undefined : 4}
            data-near={source.id === selected || target.id === selected || undefined}
          />
        ))}
      </svg>
      {nodes.map(({ id, name, x, y }) => (
        <button
          key={id}
          type="button"
          className="clip"
          title={name}
          aria-pressed={id === selected}
          style={{ left: `${x}%`, top: `${y}%` }}
          onClick={() => onSelect({ id, name })}
        >
          {name}
        </button>
      ))}
    </div>
  )
}
