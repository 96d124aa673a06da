import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import { askDatabase, day, runningBuiltin } from './rig.ts'

let rig, stop
let groups = 0
const newGroup = () => rig.group(`project_${++groups}`)
const prompts = (schema) => rig.model.calls.filter((call) => call.schema === schema).map(({ prompt }) => prompt)

beforeAll(async () => void (rig = await runningBuiltin({}, { cleanUp: (end) => (stop = end) })))
afterAll(() => stop?.())
afterEach(() => {
  rig.model.recover()
  rig.model.calls.length = 0
})

const onHost = (host) => `AuthService runs on ${host}.`

describe('storing', () => {
  test('an episode becomes facts with their entities and source, at the tokens that the model counted', async () => {
    const group = newGroup()
    const status = await group.add('one', 'user: AuthService stores its sessions in RedisCache.', 3)
    expect(status).toMatchObject({ state: 'stored', cause: null, tokens: rig.model.spent() })
    expect(await group.list()).toEqual([{ name: 'one', source_description: 'about one', reference_time: day(3) }])
    expect(await group.search('where are sessions stored?')).toMatchObject([
      {
        fact: 'AuthService stores its sessions in RedisCache.',
        source: { name: 'AuthService' },
        target: { name: 'RedisCache' },
        valid_at: day(3),
        invalid_at: null,
        episodes: [{ name: 'one', source_description: 'about one' }],
      },
    ])
  })

  test('a name is stored and paid for once, however often and however closely it is sent', async () => {
    const group = newGroup()
    await Promise.all([1, 2, 3, 4].map(() => group.post('one', onHost('HostOne'))))
    await group.status('one', 30)
    expect(await group.post('one', onHost('HostTwo'))).toMatchObject({ code: 202, state: 'stored' })
    expect(await group.names()).toEqual(['one'])
    expect(prompts('ExtractedEdges')).toHaveLength(1)
  })

  test("the context is the same session's previous episode and no other, and no call is made for an entity", async () => {
    const group = newGroup()
    await group.add('a1', 'AlphaOne calls AlphaTwo, first.', 1, { session: 'a' })
    await group.add('a2', 'AlphaOne calls AlphaThree, second.', 2, { session: 'a' })
    await group.add('a4', 'AlphaOne calls AlphaFive, later.', 9, { session: 'a' })
    await group.add('b1', 'BetaOne calls BetaTwo, elsewhere.', 3, { session: 'b' })
    await group.add('a3', 'AlphaOne calls AlphaFour.', 4, { session: 'a' })
    expect(
      prompts('ExtractedEdges')
        .at(-1)
        .match(/, (first|second|later|elsewhere)\./g),
    ).toEqual([', second.'])
    const others = rig.model.calls.filter(
      ({ schema }) => !/^(Extracted|NodeResolutions|EdgeDuplicate|embeddings)/.test(schema),
    )
    expect(others).toEqual([])
  })

  test('groups that work at once keep their own episodes, facts and entities', async () => {
    const names = ['my-app', 'my_app', 'My_App']
    rig.model.slow(30)
    await Promise.all(names.map((name, n) => rig.group(name).add('same', onHost(`HostNumber${n}`))))
    for (const [n, name] of names.entries()) {
      expect((await rig.group(name).search('AuthService')).map(({ fact }) => fact)).toEqual([onHost(`HostNumber${n}`)])
    }
    const [{ source }] = await rig.group('my-app').search()
    expect(await rig.group('my_app').neighbours(source.uuid)).toEqual([])
    await rig.group('my-app').remove('same')
    expect(await rig.group('my_app').names()).toEqual(['same'])
  })

  test('any text stays text, as a name, a fact or a query', async () => {
    const group = newGroup()
    const odd = String.raw`"quoted" 'single' \ \" {a} $group @x:(y|z) -- _ 项目 😀`
    expect(await group.add(odd, `OddOne ${odd.replace(':', '')} OddTwo \ud83d\0`)).toMatchObject({ state: 'stored' })
    expect(await group.names()).toEqual([odd])
    expect((await group.search('OddOne'))[0].fact).toContain(odd.replace(':', ''))
    const words = fc.array(
      fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.constantFrom('_', 'the', '…', '\0', '\\')),
    )
    const answers = async (parts) => Array.isArray(await group.search(parts.join(' ')))
    await fc.assert(fc.asyncProperty(words, answers), { seed: 1, numRuns: 60 })
  })
})

describe('facts over time', () => {
  test.each([
    ['in order', [1, 2]],
    ['back-dated', [2, 1]],
  ])('a later fact replaces an earlier one, and deleting it brings that back (%s)', async (_, order) => {
    const group = newGroup()
    for (const n of order) await group.add(`e${n}`, onHost(`HostNumber${n}`), n)
    expect(await group.search()).toMatchObject([
      { fact: onHost('HostNumber2'), invalid_at: null },
      { fact: onHost('HostNumber1'), invalid_at: day(2), replaced_by: onHost('HostNumber2') },
    ])
    await group.remove('e2')
    expect(await group.search()).toMatchObject([{ fact: onHost('HostNumber1'), invalid_at: null, replaced_by: null }])
  })

  test('going back to a former choice makes it hold again', async () => {
    const group = newGroup()
    for (const [n, host] of ['HostOne', 'HostTwo', 'HostOne'].entries()) await group.add(`e${n}`, onHost(host), n + 1)
    expect(await group.holding()).toEqual([onHost('HostOne')])
  })

  test('after any deletes, what holds is what the newest remaining episode said', async () => {
    const history = fc.tuple(fc.shuffledSubarray([1, 2, 3, 4], { minLength: 4 }), fc.shuffledSubarray([1, 2, 3, 4]))
    const property = fc.asyncProperty(history, async ([arrivals, deletes]) => {
      const group = newGroup()
      for (const n of arrivals) await group.add(`e${n}`, onHost(`HostNumber${n}`), n)
      for (const names of [deletes.slice(0, 2), deletes.slice(2)]) await group.remove(...names.map((n) => `e${n}`))
      const newest = [4, 3, 2, 1].filter((n) => !deletes.includes(n)).slice(0, 1)
      expect(await group.holding()).toEqual(newest.map((n) => onHost(`HostNumber${n}`)))
    })
    await fc.assert(property, { seed: 5, numRuns: 8 })
  })

  test("an entity's neighbours are its facts in both directions", async () => {
    const group = newGroup()
    await group.add('one', 'WebShop calls AuthService. AuthService reads UserTable. MailQueue feeds MailSender.')
    const { target } = (await group.search('WebShop calls'))[0]
    const facts = (await group.neighbours(target.uuid)).map(({ fact }) => fact)
    expect(facts.sort()).toEqual(['AuthService reads UserTable.', 'WebShop calls AuthService.'])
  })
})

describe('deleting', () => {
  test('keeps a fact that another episode supports, calls no LLM, and frees the name', async () => {
    const group = newGroup()
    await group.add('first', 'WebShop calls AuthService. WebShop mails MailQueue.', 1)
    await group.add('second', 'WebShop calls AuthService.', 2)
    rig.model.calls.length = 0
    expect(await group.remove('first', 'never sent')).toEqual({ code: 200, deleted: 1 })
    expect(rig.model.calls).toEqual([])
    expect(await group.search()).toMatchObject([{ fact: 'WebShop calls AuthService.', episodes: [{ name: 'second' }] }])
    expect(await group.status('first')).toMatchObject({ state: 'unknown' })
    await group.add('first', 'WebShop bills PayGate.', 1)
    expect(await group.holding()).toEqual(['WebShop bills PayGate.', 'WebShop calls AuthService.'])
  })

  test('leaves the text in no entity, no summary and no file', async () => {
    const group = rig.group('forgetful')
    await group.add('kept', 'WebShop calls AuthService.', 1)
    await group.add('gone', 'WebShop hides xyzzy in XyzzyVault.', 2)
    const summaries = () =>
      askDatabase(rig.folder, 'GRAPH.RO_QUERY forgetful "MATCH (n:Entity) RETURN n.name, n.summary"')
    const onDisk = () => {
      const folder = join(rig.folder, 'appendonlydir')
      return readdirSync(folder)
        .map((name) => readFileSync(join(folder, name), 'latin1'))
        .join()
    }
    expect(await summaries()).toMatch(/hides xyzzy/)
    expect(onDisk()).toMatch(/xyzzy/)
    await group.remove('gone')
    expect(await summaries()).toContain('WebShop calls AuthService.')
    expect(await summaries()).not.toMatch(/xyzzy/i)
    expect(/xyzzy/i.test(onDisk())).toBe(false)
  })

  test('cancels an episode that is being worked on, and one that waits', async () => {
    const group = newGroup()
    rig.model.slow(60_000)
    for (const name of ['running', 'waiting']) await group.post(name, onHost('HostOne'))
    await expect.poll(() => rig.model.calls).toHaveLength(1)
    expect(await group.status('running', 0.05)).toMatchObject({ state: 'working' })
    await group.remove('running', 'waiting')
    rig.model.recover()
    await group.add('next', onHost('HostTwo'))
    expect(await group.names()).toEqual(['next'])
    expect(await group.status('running')).toMatchObject({ state: 'unknown' })
  })
})

describe('a failing model', () => {
  test.each([
    [{ status: 401 }, 'service', 'The LLM answered 401'],
    [{ status: 429 }, 'service', 'The LLM answered 429'],
    [{ status: 500, schema: 'embeddings' }, 'service', 'The embedder answered 500'],
    [{ status: 400, schema: 'EdgeDuplicate' }, 'episode', 'The LLM answered 400'],
  ])('%j is reported with what it cost, stores nothing, and blocks nothing', async (failure, fault, cause) => {
    const group = newGroup()
    await group.add('before', onHost('HostOne'), 1)
    rig.model.calls.length = 0
    rig.model.fail(failure)
    expect(await group.add('one', onHost('HostTwo'), 2)).toMatchObject({
      state: 'failed',
      fault,
      cause: `${cause}: Asked to fail`,
      tokens: rig.model.spent(),
    })
    expect(await group.holding()).toEqual([onHost('HostOne')])
    rig.model.recover()
    expect(await group.add('one', onHost('HostTwo'), 2)).toMatchObject({ state: 'stored' })
    expect(await group.holding()).toEqual([onHost('HostTwo')])
  })

  test('search goes on by keywords without the embedder', async () => {
    const group = rig.group('with-hyphen_and_more')
    await group.add('one', 'WebShop calls AuthService. MailQueue feeds MailSender.')
    rig.model.fail({ status: 401, schema: 'embeddings' })
    expect(await group.search('MailQueue')).toMatchObject([{ fact: 'MailQueue feeds MailSender.' }])
  })
})

describe('guards', () => {
  test('nothing is answered without the token', async () => {
    for (const headers of [{}, { authorization: 'Bearer wrong' }]) {
      for (const path of ['/health', '/openapi.json', '/v1/episodes?group_id=project_1']) {
        expect((await fetch(rig.address().url + path, { headers })).status).toBe(401)
      }
    }
    expect((await newGroup().request('/openapi.json')).paths).toHaveProperty(['/v1/episodes', 'post'])
  })

  test.each([
    [{ group_id: 'the' }, 422, 'group_id'],
    [{ group_id: 'my.app' }, 422, 'group_id'],
    [{ name: '' }, 422, 'name'],
    [{ reference_time: 'yesterday' }, 422, 'reference_time'],
    [{ episode_body: 'x'.repeat(1 << 20) }, 413, '1 MB'],
  ])('bad input is refused by name (%#)', async (change, code, named) => {
    const reply = await newGroup().post('one', onHost('HostOne'), 1, change)
    expect(reply).toEqual({ code, detail: expect.stringContaining(named) })
    expect(rig.model.calls).toEqual([])
  })

  test('only the owner can reach the token and the database', async () => {
    const files = ['address.json', 'database.sock', 'appendonlydir']
    expect(files.map((name) => statSync(join(rig.folder, name)).mode & 0o077)).toEqual([0, 0, 0])
    expect(await askDatabase(rig.folder, 'INFO server')).toContain('tcp_port:0\r')
    expect(rig.address().url).toMatch(/^http:\/\/127\.0\.0\.1:/)
  })
})
