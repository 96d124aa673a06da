import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { listen } from '../support/fake-graphiti/listen.ts'
import { answerMcp } from '../support/fake-graphiti/mcp.ts'
import { answerHttp } from '../support/fake-graphiti/routes.ts'
import { FakeGraphiti } from '../support/fake-graphiti/server.ts'
import { sendAnswer } from '../support/fake-graphiti.ts'

const JOB_MS = 50

/** A fake Graphiti that `flap()` takes through one fault after another. */
export async function flappingGraphiti(kind, { below, pick }) {
  const fake = new FakeGraphiti({ kind, jobMs: JOB_MS })
  let proxy
  async function handle(request, response) {
    const asked = { method: request.method, path: request.url, headers: request.headers, body: await text(request) }
    sendAnswer(response, proxy ?? (await (kind === 'mcp' ? answerMcp : answerHttp)(fake, asked)))
  }
  let server = await listen(handle)

  /** Each begins a fault, and returns what ends it. */
  const faults = {
    async down() {
      fake.restart()
      await server.stop()
      return async () => (server = await listen(handle, server.port))
    },
    deadWorker() {
      fake.restart()
      fake.workerDead = true
      return () => fake.restart()
    },
    errorPage() {
      proxy = { status: 503, headers: { 'content-type': 'text/html' }, body: '<h1>Service Unavailable</h1>' }
      return () => (proxy = undefined)
    },
    slow() {
      fake.jobMs = 3000
      return () => (fake.jobMs = JOB_MS)
    },
    lossy() {
      fake.lose.push(pick(['request', 'reply']))
      return () => {}
    },
  }

  return {
    fake,
    url: server.url,
    stop: () => (fake.restart(), server.stop()),
    /** Well for 20 to 50 seconds, then ill for 5 to 20. Returns how many faults there were. */
    async flap(signal) {
      const wait = (seconds) => sleep(seconds * 1000, true, { signal }).catch(() => false)
      let count = 0
      for (; await wait(20 + below(30)); count++) {
        const mend = await pick(Object.values(faults))()
        await wait(5 + below(15))
        await mend()
      }
      return count
    },
  }
}
