import { createHash } from 'node:crypto'

/** Numbers in [0, 1) that are the same for the same seed. */
export function seeded(seed) {
  let drawn = 0
  const random = () => createHash('sha1').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32
  const below = (limit) => Math.floor(random() * limit)
  return { random, below, pick: (choices) => choices[below(choices.length)] }
}

const MARK = /\bmark\d+x\b/g
const FILLER = 'The cart keeps its prices in cents and rounds them once, for display. '

/** Writes turns in which every paragraph has a mark of its own, and later tells which marks were lost or doubled. */
export function makeLedger() {
  const marks = []
  let turns = 0
  function paragraph(sentences) {
    marks.push(`mark${marks.length}x`)
    return `${marks.at(-1)} ${FILLER.repeat(sentences)}`
  }

  return {
    get turns() {
      return turns
    },
    /** Every tenth turn is too long for one episode. */
    turn(session, options = {}) {
      const long = ++turns % 10 === 0
      const answer = long ? Array.from({ length: 5 }, () => paragraph(40)).join('\n\n') : paragraph(3)
      const tools = [{ tool: 'bash', input: { command: 'npm test' }, output: FILLER, exit: 0 }]
      session.turn(paragraph(1), answer, { tools, ...options })
    },
    /** Compares what was written with the episodes that a Graphiti holds. */
    audit(episodes) {
      const times = new Map()
      for (const mark of episodes.flatMap(({ body }) => body.match(MARK) ?? [])) {
        times.set(mark, (times.get(mark) ?? 0) + 1)
      }
      return { lost: marks.filter((mark) => !times.has(mark)), doubled: marks.filter((mark) => times.get(mark) > 1) }
    },
  }
}

export const BALANCED = { lost: [], doubled: [] }
