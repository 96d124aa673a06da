import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

/** What the model is asked, reduced to what a script decides by. */
export interface Asked {
  /** The newest user message. */
  prompt: string
  /** The outputs of the tools called since then, in order. */
  results: string[]
  /** The names of the tools on offer. */
  tools: string[]
  /** The whole conversation, as OpenCode sent it. */
  messages
}

/** An answer, or one tool call. OpenCode asks again with the call's output in `results`. */
export type Reply = string | { tool: string; input: object }
export type Script = (asked: Asked) => Reply | Promise<Reply>

/** A script that calls one tool of an MCP server, in the way that the asking version wants, and repeats its output. */
export function callingMcp(server: string, tool: string, input: object): Script {
  return ({ tools, results }) => {
    const result = results.at(-1)
    // 2.x starts on a prompt before its MCP servers have connected, so a first call can be too early.
    const tooEarly = result?.startsWith('Unknown tool') && results.length < 100
    if (result !== undefined && !tooEarly) return `The tool said: ${result}`
    if (!tools.includes('execute')) return { tool: `${server}_${tool}`, input }
    return { tool: 'execute', input: { code: `return await tools['${server}'].${tool}(${JSON.stringify(input)})` } }
  }
}

const SCRIPTED_TITLE = 'Scripted session'

/** An OpenAI-compatible chat server on loopback that says what its script says. It ends with the test. */
export async function startScriptedModel(script: Script = () => 'Noted.') {
  const model = { url: '', script, asked: [] as Asked[] }
  const server = createServer((request, response) => {
    answer(request, response).catch((error) => response.writeHead(400).end(String(error)))
  })

  async function answer(request, response) {
    const asked = summarize(await json(request))
    // Requests for a title or a summary are the ones that offer no tools.
    const isTurn = asked.tools.length > 0
    if (isTurn) model.asked.push(asked)
    const reply = isTurn ? await model.script(asked) : SCRIPTED_TITLE
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for (const chunk of chunksOf(reply, model.asked.length)) response.write(`data: ${JSON.stringify(chunk)}\n\n`)
    response.end('data: [DONE]\n\n')
  }

  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  model.url = `http://127.0.0.1:${server.address().port}/v1`
  return model
}

function summarize({ messages, tools = [] }): Asked {
  const textOf = ({ content }) => (Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : content)
  // 2.x announces late tools in a message of the user's role.
  const isPrompt = (message) => message.role === 'user' && !textOf(message).startsWith('<system-update>')
  const newest = messages.findLastIndex(isPrompt)
  return {
    prompt: textOf(messages[newest]),
    results: messages
      .slice(newest)
      .filter((message) => message.role === 'tool')
      .map(textOf),
    tools: tools.map((tool) => tool.function.name),
    messages,
  }
}

function chunksOf(reply: Reply, serial: number) {
  const chunk = (choice, rest = {}) => ({ id: `reply-${serial}`, choices: [{ index: 0, ...choice }], ...rest })
  const usage = { prompt_tokens: 1000, completion_tokens: 20, total_tokens: 1020 }
  const finish = (reason) => chunk({ delta: {}, finish_reason: reason }, { usage })
  if (typeof reply === 'string') return [chunk({ delta: { role: 'assistant', content: reply } }), finish('stop')]
  const called = { name: reply.tool, arguments: JSON.stringify(reply.input) }
  const call = { index: 0, id: `call-${serial}`, type: 'function', function: called }
  return [chunk({ delta: { role: 'assistant', tool_calls: [call] } }), finish('tool_calls')]
}
