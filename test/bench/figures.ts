export function percentile(values, share) {
  return values.toSorted((one, other) => one - other)[Math.ceil(values.length * share) - 1]
}

export const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`)
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(0)} MB`
export const percent = (share) => `${(share * 100).toFixed(2)}%`

/** A figure that has a ceiling of its own. */
export function atMost(what, value, most, show) {
  return {
    what,
    ours: show(value),
    ratio: `${(value / most).toFixed(2)} of target`,
    target: `<= ${show(most)}`,
    met: value <= most,
  }
}

/** Our time as a multiple of a yardstick's. */
export function within(what, ours, name, theirs, times) {
  return {
    what,
    ours: duration(ours),
    against: `${name} ${duration(theirs)}`,
    ratio: `${(ours / theirs).toFixed(2)}x its time`,
    target: `<= ${times}x`,
    met: ours <= theirs * times,
  }
}

/** `theirs` is a peer's time, or the reason that there is none. */
export function faster(what, ours, name, theirs, times) {
  const row = { what, ours: duration(ours), target: `>= ${times}x` }
  if (typeof theirs === 'string') return { ...row, against: `${name}: ${theirs}` }
  const ratio = theirs / ours
  return { ...row, against: `${name} ${duration(theirs)}`, ratio: `${ratio.toFixed(2)}x faster`, met: ratio >= times }
}

/** Median times. The contenders take turns, so that a busy moment falls on all of them. One that fails drops out. */
export async function race(runs, contenders, { warmUp = true } = {}) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]))
  for (let round = warmUp ? -1 : 0; round < runs; round++) {
    for (const [name, run] of Object.entries(contenders)) {
      if (typeof times[name] === 'string') continue
      try {
        const ms = await run()
        if (round >= 0) times[name].push(ms)
      } catch (error) {
        if (name === 'ours') throw error
        times[name] = error.message.split('\n')[0].slice(0, 100)
      }
    }
  }
  return Object.fromEntries(
    Object.entries(times).map(([name, all]) => [name, typeof all === 'string' ? all : percentile(all, 0.5)]),
  )
}
