import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'

/** An HTTP server on loopback, on a free port unless one is given. */
export async function listen(handler: (...args: Parameters<RequestListener>) => unknown, port = 0) {
  const server = createServer((request, response) => {
    Promise.resolve(handler(request, response)).catch((error) => response.destroy(error))
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const bound = (server.address() as AddressInfo).port
  return {
    port: bound,
    url: `http://127.0.0.1:${bound}`,
    stop: () => new Promise<void>((done) => server.close(() => done()).closeAllConnections()),
  }
}
