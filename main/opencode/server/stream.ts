import { asServerError, type Link, ServerError } from './link.ts'

export interface Stream {
  /** Rejects with the reason why the stream is over. It never resolves. */
  ended: Promise<never>
  close(): void
}

/**
 * Opens one event stream, and resolves once the server has accepted it. It does not reconnect: `eventsource` would
 * retry at a fixed pace, give up for good on a 401 or 503, and wait for ever on a stream that has gone silent.
 */
export async function openStream(link: Link, path: string, onFrame: (data: string) => void): Promise<Stream> {
  const { EventSource } = await import('eventsource')
  const { connectMs, silenceMs, frameCharacters } = link.limits
  link.signal.throwIfAborted()

  let end: (reason: unknown) => void
  const ended = new Promise<never>((_, reject) => (end = reject))
  const silence = setTimeout(() => fail(new ServerError('unreachable', 'has gone silent')), silenceMs)
  const close = () => fail(new ServerError('unreachable', 'was disconnected'))
  function fail(reason: ServerError): void {
    end(reason)
    clearTimeout(silence)
    source.close()
    link.signal.removeEventListener('abort', close)
  }

  // Bytes are watched rather than events, as the heartbeat of 2.x is a comment.
  const heard = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      silence.refresh()
      next.enqueue(chunk)
    },
  })
  const source = new EventSource(link.server.url + path, {
    maxBufferSize: frameCharacters,
    async fetch(_, { signal }) {
      const response = await link.open(path, 'text/event-stream', signal as AbortSignal).catch((error: unknown) => {
        fail(asServerError(error))
        throw error
      })
      return new Response(response.body?.pipeThrough(heard), response)
    },
  })
  link.signal.addEventListener('abort', close)
  source.addEventListener('message', (event) => onFrame(event.data as string))
  source.addEventListener('error', () => {
    // Once our `fetch` has accepted a response, the only thing that `eventsource` closes on is an oversized frame.
    const oversized = source.readyState === source.CLOSED
    if (oversized) fail(new ServerError('reply', `sends an event of over ${frameCharacters / 2 ** 20} MB`))
    else fail(new ServerError('unreachable', 'has closed its event stream'))
  })

  const unanswered = setTimeout(() => fail(new ServerError('unreachable', 'does not open its event stream')), connectMs)
  await Promise.race([new Promise((opened) => source.addEventListener('open', opened)), ended]).finally(() =>
    clearTimeout(unanswered),
  )
  return { ended, close }
}
