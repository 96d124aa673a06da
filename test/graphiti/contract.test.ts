import { describe } from 'vitest'
import { builtinClient } from '../../main/graphiti/clients/builtin.ts'
import { directClient, fakeGraphiti, serveGraphiti } from '../support/fake-graphiti.ts'
import { connect } from './connect.ts'
import { graphitiContract } from './contract.ts'

const { CONTRACT_URL, CONTRACT_READ_URL, CONTRACT_KEY } = process.env

const served = (options) => async () => connect((await serveGraphiti(options)).url)

const servedWithReader = (options) => async () => {
  const writer = await serveGraphiti(options)
  const reader = await serveGraphiti({ database: writer.database })
  return connect(writer.url, { graphitiReadUrl: reader.url })
}

const fakes = {
  REST: served({ kind: 'rest' }),
  'MCP on FalkorDB': served({ kind: 'mcp' }),
  'MCP 1.0.2 on Neo4j': served({ kind: 'mcp', release: '1.0.2', backend: 'neo4j' }),
  'patched MCP, read through REST': servedWithReader({ kind: 'mcp', release: 'patched' }),
  async 'built-in'() {
    const { url } = await serveGraphiti({ kind: 'builtin', key: 'token' })
    return builtinClient(() => ({ url, token: 'token' }))
  },
  'REST in process': () => directClient(fakeGraphiti({ kind: 'rest' })),
  'MCP in process': () => directClient(fakeGraphiti({ kind: 'mcp' })),
  'built-in in process': () => directClient(fakeGraphiti({ kind: 'builtin' })),
}

const servers = CONTRACT_URL
  ? { [CONTRACT_URL]: () => connect(CONTRACT_URL, { graphitiReadUrl: CONTRACT_READ_URL, graphitiKey: CONTRACT_KEY }) }
  : fakes

describe.each(Object.entries(servers))('%s', (_name, open) => {
  graphitiContract(open)
})
