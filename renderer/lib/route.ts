import { createStore, useStore } from './store.ts'

/** The screen that is shown, and the last query of each, so that going back to a screen finds it as it was left. */
interface Route {
  screen: string
  queries: Record<string, string>
}

function read(queries: Route['queries']): Route {
  const [name, query = ''] = location.hash.slice(1).split('?')
  const screen = name || 'overview'
  return { screen, queries: { ...queries, [screen]: query } }
}

export const route = createStore(read({}))
addEventListener('hashchange', () => route.set(read(route.get().queries)))

type Params = Record<string, string | null | undefined>

export function href(screen: string, params: Params = {}): string {
  const query = new URLSearchParams(Object.entries(params).filter((entry): entry is [string, string] => !!entry[1]))
  return query.size ? `#${screen}?${query.toString()}` : `#${screen}`
}

/** Changes the route at once and without a history entry, as a selection or a filter should. */
export function replaceRoute(screen: string, params?: Params): void {
  history.replaceState(null, '', href(screen, params))
  route.set(read(route.get().queries))
}

export function useParams(screen: string): Partial<Record<string, string>> {
  return Object.fromEntries(new URLSearchParams(useStore(route).queries[screen]))
}

/** Goes to a route such as `overview?backfill`, or to an `href`. */
export function navigate(to: string): void {
  location.hash = to
}
