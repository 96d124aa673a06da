import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { testHome } from '../support/home.ts'
import { builtinHome, runningBuiltin, sharedInstall, SLOW } from './rig.ts'

const PASSWORD = 'p@ss/word'

/** A FalkorDB that cuts results short, behind a relay that can refuse the statements holding some text. */
async function outsideDatabase() {
  const { server, module } = await sharedInstall()
  const cwd = testHome().path
  const options = ['--port', '0', '--unixsocket', 'db.sock', '--save', '', '--requirepass', PASSWORD]
  const child = spawn(server, [...options, '--loadmodule', module, 'RESULTSET_SIZE', '12'], { cwd, stdio: 'ignore' })
  const database = { url: '', refusing: null, refused: 0, down: false }
  const relay = createServer((client) => {
    if (database.down) return client.destroy()
    const upstream = connect(join(cwd, 'db.sock'))
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ])
      one.on('error', () => {}).on('close', () => other.destroy())
    upstream.pipe(client)
    client.on('data', (bytes) => {
      if (database.down) client.destroy()
      else if (database.refusing && bytes.includes(database.refusing))
        client.write(`-OOM refusal ${++database.refused}\r\n`)
      else upstream.write(bytes)
    })
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(async () => {
    relay.close()
    child.kill('SIGKILL')
    await once(child, 'exit')
  })
  database.url = `falkor://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${relay.address().port}`
  return database
}

test('a save or delete that stops at any statement is never reported done, and the next try completes it', async () => {
  const database = await outsideDatabase()
  const rig = await runningBuiltin({ GRAPHITI_DATABASE_URL: database.url })
  const saving = [
    'SET e = $episode',
    'SET n = node',
    ':MENTIONS {uuid',
    'SET r = edge',
    'SET n.summary',
    'unfinished = NULL',
  ]
  const deleting = ['SET f.replaced_by', 'DELETE f', 'SET f.episodes', 'DELETE n', 'SET n.summary', 'DELETE e']
  for (const [index, statement] of saving.entries()) {
    const group = rig.group(`shop_${index}`)
    const addSecond = () => group.add('two', 'AuthService runs on HostTwo.', 2)
    await group.add('one', 'AuthService runs on HostOne.', 1)
    database.refusing = statement
    expect(await addSecond(), statement).toMatchObject({ state: 'failed', fault: 'service' })
    expect(await group.names()).toEqual(['one'])
    expect(await group.search()).toMatchObject([{ fact: 'AuthService runs on HostOne.' }])
    database.refusing = null
    expect(await addSecond()).toMatchObject({ state: 'stored' })
    expect(await group.search()).toMatchObject([
      { episodes: [{ name: 'two' }] },
      { replaced_by: 'AuthService runs on HostTwo.' },
    ])

    database.refusing = deleting[index]
    expect(await group.remove('two'), deleting[index]).toMatchObject({ code: 503 })
    database.refusing = null
    expect(await group.remove('two')).toEqual({ code: 200, deleted: 1 })
    expect(await group.search()).toMatchObject([{ fact: 'AuthService runs on HostOne.', invalid_at: null }])
  }

  const long = rig.group('long_list')
  for (let n = 1; n <= 13; n++) await long.add(`e${n}`, 'nothing to remember', n)
  expect(await long.names()).toHaveLength(13)
})

test('a database that is down is a problem that hides the password, until it is back', async () => {
  const database = await outsideDatabase()
  database.down = true
  const rig = await builtinHome({ GRAPHITI_DATABASE_URL: database.url })
  rig.supervise()
  await expect.poll(rig.problems, SLOW).toMatchObject([{ code: 'builtin.stopped', action: 'settings' }])
  expect(JSON.stringify(rig.problems())).not.toMatch(/p(@|%40)ss/)
  database.down = false
  await rig.running()
  expect(rig.problems()).toEqual([])

  const group = rig.group('shop_1')
  await group.add('one', 'AuthService runs on HostOne.')
  database.down = true
  expect(await group.request('/health')).toMatchObject({ code: 503, detail: expect.stringContaining('graph database') })
  database.down = false
  expect(await group.names()).toEqual(['one'])
})
