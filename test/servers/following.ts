import { expect, onTestFinished } from 'vitest'
import { followServer } from '../../main/engine/servers-follow.ts'
import { listProblems } from '../../main/memory/problems.ts'
import { LIMITS } from '../../main/opencode/server/link.ts'
import { testContext } from '../support/context.ts'
import { testHome } from '../support/home.ts'

/** The prompts of the turns in the memory, oldest first. */
const promptsIn = ({ memory }) => memory.tuples("SELECT steps ->> '$[0].text' FROM turn ORDER BY created").flat()

/** A memory in a home of its own, and what tests look at in it. */
export function observed(variables = {}) {
  const home = testHome(variables)
  const { context, call } = testContext(home)
  return {
    home,
    context,
    call,
    prompts: () => promptsIn(context),
    problems: () => listProblems(context.memory),
    sessions: () => context.memory.all('SELECT opencode_id AS id, title, deleted FROM session ORDER BY created'),
  }
}

/** Follows a server with short waits. Unless a test asks for them, no further listings come to hide a missed event. */
export function follow({ context }, { url }, { server = {}, ...limits } = {}) {
  const address = { url, username: 'opencode', password: null, optional: false, ...server }
  const quick = { ...LIMITS, firstRetryMs: 10, longestRetryMs: 100, listingMs: 3_600_000, ...limits }
  const follower = followServer(context, address, quick)
  onTestFinished(() => follower.stop())
  return follower
}

export async function listedOnce(fake) {
  await expect.poll(() => fake.asked('/experimental/session').length).toBeGreaterThan(0)
}
