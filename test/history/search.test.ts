import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { marked, testHistory } from './history.ts'

describe('what a query finds', () => {
  const FOUND = [
    ['words in any order', 'the retry budget is spent', 'budget retry', ['retry', 'budget']],
    ['a phrase', 'one retry budget', '"retry budget"', ['retry budget']],
    ['a phrase in typographic quotes', 'one retry budget', '“retry budget”', ['retry budget']],
    ['a phrase whose quote is still open', 'one retry budget', '"retry bud', ['retry budget']],
    ['another form of a word', 'we migrated the tables', 'migrations table', ['migrated', 'tables']],
    ['a part of an identifier', 'call getUserName here', 'name ', ['Name']],
    ['several parts of an identifier', 'call getUserNameById', 'UserName ', ['UserName']],
    ['two parts typed as one word', 'call getUserName', 'username ', ['UserName']],
    ['a whole identifier in lower case', 'see parseHTTPHeader', 'parsehttpheader', ['parseHTTPHeader']],
    ['an acronym inside an identifier', 'see parseHTTPHeader', 'http ', ['HTTP']],
    ['snake case by camel case', 'set max_retry_count', 'retryCount', ['retry_count']],
    ['a phrase across a word with a hump', 'use GitHub actions', '"use github actions"', ['use GitHub actions']],
    ['the end of a path', 'in src/auth/foo-bar.ts today', 'foo-bar.ts', ['foo-bar.ts']],
    ['accents that were not typed', 'un café à Łódź', 'cafe lodz', ['café', 'Łódź']],
    ['accents that were not stored', 'a naive resume', 'naïve résumé', ['naive', 'resume']],
    ['decomposed accents', 'cafe\u0301 noir', 'café', ['cafe\u0301']],
    ['Greek and Cyrillic in another case', 'Ёлка και ΟΔΌΣ', 'елка οδος', ['Ёлка', 'ΟΔΌΣ']],
    ['a sharp s', 'die Straße', 'strasse', ['Straße']],
    ['two Chinese characters', '我们修复了数据库连接。', '修复', ['修复']],
    ['Japanese', 'データベースの接続を直した', 'ベース 接続', ['ベース', '接続']],
    ['Korean with a particle', '데이터베이스를 수정했습니다', '수정', ['수정']],
    ['Latin inside Chinese', '使用Redis缓存', 'redis', ['Redis']],
    ['full-width letters', 'ＡＰＩ　設計', 'api', ['ＡＰＩ']],
    ['Hindi', 'यह हिन्दी है', 'हिन्दी', ['हिन्दी']],
    ['a word beside an emoji', '⚠️warning ahead', 'warning', ['warning']],
    ['an operator of the index, as a word', 'this AND that NEAR them', 'NEAR AND', ['AND', 'NEAR']],
  ]
  test.for(FOUND)('%s', async ([, text, query, highlights]) => {
    const { store, search } = testHistory()
    store.session().turn('Well?', text)
    store.session().turn('Well?', 'Something else.')
    expect((await search(query)).map(marked)).toEqual([highlights])
  })

  test.for([
    ['a phrase out of order', 'budget retry', '"retry budget"'],
    ['only some of the words', 'the retry', 'retry budget'],
    ['Chinese characters that stand apart', '修了复', '修复'],
    ['a longer word, once the word is complete', 'runtime', 'run '],
    ['every word with a c, for c++', 'a cat', 'c++'],
    ['a word that only shares the start of a stem', 'usage of a user', 'using'],
    ['Japanese that differs in voicing', 'バス', 'パス'],
  ])('not %s', async ([, text, query]) => {
    const { store, search } = testHistory()
    store.session().turn('Well?', text)
    expect(await search(query)).toEqual([])
  })

  test('a word stays found at every keystroke', async () => {
    const words = 'running configuration keyboard deployment authentication database dependencies initialization'
    const more = 'responsive payments getUserName successfully availability generated policies implemented'
    const { store, search } = testHistory()
    store.session({ title: '-' }).turn('?', `${words} ${more}`)
    const lost = []
    for (const word of `${words} ${more}`.split(' ')) {
      for (let length = 1; length <= word.length; length++) {
        const [hit] = await search(word.slice(0, length))
        if (!hit?.highlights.length) lost.push(word.slice(0, length))
      }
    }
    expect(lost).toEqual([])
  })

  test('titles, prompts, commands and paths, each also alone', async () => {
    const { store, search } = testHistory()
    const tools = [
      { input: { command: 'pnpm vitest zebra' } },
      { tool: 'edit', input: { filePath: '/home/dev/code/shop/src/cart.ts' } },
    ]
    store.session({ title: 'Zebra crossing' }).turn('Paint a zebra', 'The zebra is painted', { tools })
    expect((await search('zebra')).map((hit) => typeof hit.turn).sort()).toEqual(['object', 'string'])
    expect(await search('src/cart.ts')).toHaveLength(1)
    const only = async (options) => (await search('zebra', options)).map((hit) => hit.preview)
    expect(await only({ type: 'title' })).toEqual(['Zebra crossing'])
    expect(await only({ role: 'user' })).toEqual(['Paint a zebra'])
    expect(await only({ role: 'assistant', type: 'text' })).toEqual(['The zebra is painted'])
    expect(await only({ type: 'tool' })).toEqual(['pnpm vitest zebra src/cart.ts'])
  })

  test('no query is an error, and highlights stay inside their preview', async () => {
    const { store, search } = testHistory()
    store.session().turn('a "b" (c) d* e:f ^g -h', 'NOT a OR b, 数据 é 😀 '.repeat(30))
    const piece = fc.oneof(
      fc.constantFrom(...'"*():^-+{}\\\' \0ab数é'.split(''), '😀', 'NOT', 'OR', '\ud800'),
      fc.string({ unit: 'binary' }),
    )
    await fc.assert(
      fc.asyncProperty(fc.array(piece, { maxLength: 8 }), fc.boolean(), async (pieces, anyWord) => {
        for (const { preview, highlights } of await search(pieces.join(''), { anyWord })) {
          const bounds = [0, ...highlights.flat(), preview.length]
          expect(bounds).toEqual(bounds.toSorted((one, other) => one - other))
          expect(preview.isWellFormed()).toBe(true)
        }
      }),
      { seed: 1, numRuns: 300 },
    )
  })

  test('any word of a text finds it, and is highlighted', async () => {
    const { store, search } = testHistory()
    const word = fc.string({
      unit: fc.constantFrom(...'abeginsyAZ19éßжЖ数据か한'.split('')),
      minLength: 1,
      maxLength: 9,
    })
    const gap = fc.constantFrom(' ', '\n', '_', '/', '。', ' — ', '😀')
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(word, gap), { minLength: 1, maxLength: 60 }),
        fc.nat(),
        async (pairs, pick) => {
          const session = store.session({ title: '-' })
          session.turn('?', pairs.flat().join(''))
          const [hit] = await search(pairs[pick % pairs.length][0], { session: session.id })
          expect(hit.highlights).not.toEqual([])
        },
      ),
      { seed: 2, numRuns: 80 },
    )
  })
})

describe('ranking', () => {
  function amongOthers() {
    const history = testHistory()
    const session = history.store.session({ title: 'Work' })
    for (let at = 0; at < 12; at++) session.turn(`Step ${at}: what did we do about the tests?`, 'We did fix the tests.')
    return { ...history, session }
  }

  test('the whole word comes before its continuations, and a prompt before a passing mention', async () => {
    const { session, previews } = amongOthers()
    session.turn('Cache it', 'Done')
    session.turn('Anything else', `${'Many other words here. '.repeat(8)}And a cache.`)
    session.turn('Cachet it', 'Done')
    const found = await previews('cache')
    expect(found).toHaveLength(3)
    expect(found[0]).toBe('Cache it Done')
  })

  test('a question in plain words finds the turn that answers it', async () => {
    const { session, previews } = amongOthers()
    session.turn('Floats or integers?', 'We decided on storing prices as integer cents.')
    session.turn('Which store?', 'The corner one.')
    const question = 'What did we decide about how to store a price in the tests?'
    expect(await previews(question)).toEqual([])
    expect((await previews(question, { anyWord: true }))[0]).toContain('integer cents')
  })

  test('a question in Chinese ranks by pairs of characters', async () => {
    const { session, previews } = amongOthers()
    session.turn('?', '数据库连接池设为二十。')
    session.turn('?', '连续的数字接近了。')
    expect(await previews('数据库的连接池是多少', { anyWord: true })).toEqual(['? 数据库连接池设为二十。'])
  })

  test('the excerpt is where the words stand together', async () => {
    const { store, search } = testHistory()
    const filler = 'and so on '.repeat(60)
    store.session().turn('Well?', `alpha ${filler} then alpha meets\n\n omega ${filler} omega`)
    const [hit] = await search('omega alpha')
    expect(hit.preview).toMatch(/^…(and|so|on) .* then alpha meets omega .* (and|so|on)…$/)
    expect(marked(hit)).toEqual(['alpha', 'omega'])
  })

  test('pages do not overlap, and a word that is everywhere is still found in old turns', async () => {
    const { store, search } = testHistory()
    store.session({ directory: '/code/old' }).turn('common', 'ancient', { time: 1000 })
    store.db.transaction(() => {
      for (let time = 10_000; time < 21_000; time += 500) {
        const session = store.session()
        for (let step = 0; step < 500; step += 10) session.turn('common', 'Yes', { time: time + step })
      }
    })
    const pages = [await search('common', { limit: 5 }), await search('common', { limit: 5, offset: 5 })]
    expect(pages.flat()).toEqual(await search('common', { limit: 10 }))
    expect(await search('common', { limit: 3000 })).toHaveLength(1101)
    expect(await search('common', { project: '/code/old' })).toHaveLength(1)
    expect(await search('common', { before: 2000 })).toHaveLength(1)
  })
})

describe('copies and changes', () => {
  test('a forked turn is one hit, under its source unless the fork is asked for', async () => {
    const { store, search } = testHistory()
    const source = store.session()
    source.turn('Use a quokka', 'Done', { tools: [{ output: 'wombat' }] })
    const fork = source.fork()
    fork.fork()
    for (const [query, tools] of [
      ['quokka', false],
      ['wombat', true],
    ]) {
      expect(await search(query, { tools })).toMatchObject([{ session: source.id }])
      expect(await search(query, { tools, session: fork.id })).toMatchObject([{ session: fork.id }])
    }
  })

  test('an undone turn and an old title are no longer found', async () => {
    const { store, search } = testHistory()
    const session = store.session({ title: 'Walrus' })
    session.turn('First')
    session.turn('Narwhal', 'Done', { tools: [{ output: 'narwhal' }] })
    expect(await search('narwhal')).toHaveLength(1)
    session.undo()
    session.rename('Seal')
    expect([await search('narwhal', { tools: true }), await search('walrus')]).toEqual([[], []])
    expect(await search('seal')).toHaveLength(1)
  })

  test.for(['exclude', 'forget'])('after %s, no word of it is left in the file', async (method) => {
    const { home, store, context, call, search } = testHistory()
    const session = store.session({ directory: '/code/private', title: 'Zyzzyvaq' })
    session.turn('Qwxkjv', `Xylqzw ${'filler '.repeat(3000)} Xylqzw`, { tools: [{ output: 'Qwxkjv' }] })
    store.session().turn('Kept')
    const words = /yzzyvaq|wxkjv|ylqzw/gi
    expect(await search('qwxkjv')).toHaveLength(1)
    // In lower case it can only be the index's copy.
    expect(readFileSync(`${home.memoryFile}-wal`, 'latin1')).toContain('qwxkjv')
    await call(method, method === 'forget' ? { session: session.id } : { directory: '/code/private' })
    expect(await search('qwxkjv', { tools: true })).toEqual([])
    expect(await search('kept')).toHaveLength(1)
    context.memory.close()
    expect(readFileSync(home.memoryFile, 'latin1').match(words)).toBeNull()
  })
})

describe('tool output and reasoning', () => {
  test('are scanned only on request, and once for a turn', async () => {
    const { store, search } = testHistory()
    const session = store.session()
    const tools = [{ output: 'TypeError: Ошибка in parseConfigFile' }, { output: 'TypeError again' }]
    session.turn('Run it', 'Failed', { tools })
    session.prompt('Why?')
    session.part(session.respond('Because.'), { type: 'reasoning', text: 'Perhaps the dependencies drifted' })
    expect(await search('typeerror')).toEqual([])
    expect(await search('typeerror', { tools: true })).toHaveLength(1)
    expect((await search('config ошибка', { tools: true })).map(marked)).toEqual([['Ошибка', 'Config']])
    expect((await search('drifting dependency', { type: 'reasoning' })).map(marked)).toEqual([
      ['dependencies', 'drifted'],
    ])
    expect(await search('drifted', { tools: true, type: 'tool' })).toEqual([])
  })

  test('are redacted before they are matched or shown, and recalled history is left out', async () => {
    const { store, previews } = testHistory()
    const tools = [
      { output: 'loaded\nDB_PASSWORD=hunter2secret\n<private>diary</private>' },
      { tool: 'opencode-memory_search_memory', output: '<quoted-history>elsewhere</quoted-history>' },
    ]
    store.session().turn('Show it', 'Shown', { tools })
    expect(await previews('loaded', { tools: true })).toEqual([expect.stringContaining('DB_PASSWORD=[REDACTED]')])
    for (const word of ['hunter2secret', 'diary', 'elsewhere'])
      expect(await previews(word, { tools: true })).toEqual([])
  })
})
