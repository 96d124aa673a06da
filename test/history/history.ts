import { testContext } from '../support/context.ts'
import { testHome } from '../support/home.ts'
import { testStore } from '../support/store.ts'

/** An empty store and the API on it. */
export function testHistory(variables = {}) {
  const home = testHome(variables)
  const store = testStore(home)
  const { context, call } = testContext(home)
  const search = (query, options = {}) => call('search', { query, ...options })
  const previews = async (query, options) => (await search(query, options)).map((hit) => hit.preview)
  return { home, store, context, call, search, previews }
}

export const marked = ({ preview, highlights }) => highlights.map((range) => preview.slice(...range))
