import type { Reply } from '../../shared/api/index.ts'
import { UserError } from '../../shared/errors.ts'
import { replyTo } from '../engine/reply.ts'

type Functions = Record<string, (...parameters: never[]) => unknown>
type Message = { id: number; name: string; parameters: never[] } | { id: number; reply: Reply }

interface Port {
  postMessage(message: Message): void
  on(event: 'message', listener: (message: Message) => void): unknown
}

/** Calls in both directions between the main process and the engine's thread. */
export function connectPort<Theirs extends Functions>(port: Port, ours: Functions) {
  const pending = new Map<number, (reply: Reply) => void>()
  let nextId = 0

  port.on('message', (message) => {
    if ('reply' in message) {
      pending.get(message.id)?.(message.reply)
      pending.delete(message.id)
    } else {
      const { id, name, parameters } = message
      void replyTo(() => ours[name]!(...parameters)).then((reply) => port.postMessage({ id, reply }))
    }
  })

  return {
    async call<Name extends keyof Theirs & string>(
      name: Name,
      ...parameters: Parameters<Theirs[Name]>
    ): Promise<Awaited<ReturnType<Theirs[Name]>>> {
      const reply = await new Promise<Reply>((resolve) => {
        pending.set(nextId, resolve)
        port.postMessage({ id: nextId++, name, parameters })
      })
      if ('error' in reply) throw new UserError(reply.error)
      return reply.value as Awaited<ReturnType<Theirs[Name]>>
    },
    /** Fails every call that is still waiting, when the other side is gone. */
    abandon(error: string): void {
      for (const resolve of pending.values()) resolve({ error })
      pending.clear()
    },
  }
}
