/** The server's own address, when it was typed with the route that its documentation shows. */
export function splitRoute(typed: string): { url: string; route: string } {
  const { origin, pathname } = new URL(typed)
  const [, base = pathname, route = ''] =
    /^(.*?)(\/mcp|\/sse|\/messages|\/v1\/episodes|\/docs|\/openapi\.json|\/health|\/healthcheck)?\/*$/i.exec(
      pathname,
    ) ?? []
  return { url: origin + base, route: route.toLowerCase() }
}

/** The same for every way to write one server's address, so that writing it differently sends nothing again. */
export function serverKey(server: string): string {
  return URL.canParse(server)
    ? splitRoute(server).url.replace(/(?<=^\w+:\/\/)localhost(?=[:/]|$)/, '127.0.0.1')
    : server
}
