const SHORTEST_MS = 500
const LONGEST_MS = 30_000

/** Returns a function that gives the wait before each restart. It doubles while failures follow one another. */
export function restartDelays(): () => number {
  let delay = 0
  let restarted = -Infinity
  return () => {
    delay = performance.now() - restarted > LONGEST_MS ? SHORTEST_MS : Math.min(delay * 2, LONGEST_MS)
    restarted = performance.now() + delay
    return delay
  }
}
