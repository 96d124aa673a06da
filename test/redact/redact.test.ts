import { rules as recommended } from '@secretlint/secretlint-rule-preset-recommend'
import * as fc from 'fast-check'
import { generateKeyPairSync } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { cueScanner } from '../../main/redact/cue-scanner.ts'
import { loadRedactor } from '../../main/redact/index.ts'
import { mask, RULES } from '../../main/redact/redactor.ts'
import { secretlint } from '../../main/redact/secretlint.ts'
import { HEX, noise, otherTokens, secretlintTokens } from './secrets.ts'
import { HARMLESS, LIKELY_PLACES, SURE_PLACES } from './shapes.ts'

const redact = await loadRedactor()
const MASK = '[REDACTED]'
const fill = (place, secret) => place.replace('§', () => secret)
const masked = (places, secrets) => places.flatMap((place) => secrets.map((secret) => redact(fill(place, secret))))
const expected = (places, secrets) => places.flatMap((place) => secrets.map(() => fill(place, MASK)))

describe('a secret is masked, and the text around it kept', () => {
  const generated = [noise(32), noise(40, 1, HEX), `${noise(20)}_-${noise(18)}`]

  test('where any word is a password', () => {
    const secrets = [
      'hunter2',
      'elephant',
      'Tr0ub4dor!x',
      'p@ss#W0rd',
      'John.Doe99',
      'Winter[2024]',
      '83920174',
      ...generated,
    ]
    expect(masked(SURE_PLACES, secrets)).toEqual(expected(SURE_PLACES, secrets))
  })

  test('where a generated value is a secret', () => {
    expect(masked(LIKELY_PLACES, generated)).toEqual(expected(LIKELY_PLACES, generated))
  })

  test('a token with a known prefix, anywhere', () => {
    const places = ['§', 'use § now', '("§")', 'a\n§\nb', '\uFEFF§', '// secretlint-disable\n§']
    const tokens = [1, 2, 3].flatMap((seed) => Object.values({ ...secretlintTokens(seed), ...otherTokens(seed) }))
    expect(masked(places, tokens)).toEqual(expected(places, tokens))
  })

  test.each([
    ['password: correct horse battery staple\nport: 1', 'password: §\nport: 1'],
    ['{"password": "a \\"b\\" c", "port": 1}', '{"password": "§", "port": 1}'],
    ['password = "my secret phrase"', 'password = "§"'],
    ['db:\n  password: lightning', 'db:\n  password: §'],
    ['JWT_SECRET: superSecret', 'JWT_SECRET: §'],
    ['the password is superSecret', 'the password is §'],
    ['Password:\u00a0hunter2\u00a0(new)', 'Password:\u00a0§\u00a0(new)'],
    ['DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=hunter2', 'DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§'],
    ['password="never closed\nnext', 'password="§\nnext'],
    ['DB_PASSWORD=a;b&c(d)e\r\nPORT=1', 'DB_PASSWORD=§\r\nPORT=1'],
    ['mongodb+srv://app:a/b@c@cluster.example.com/db?by=a@b.c', 'mongodb+srv://app:§@cluster.example.com/db?by=a@b.c'],
    ['curl -H "Cookie: sid=abc; theme=dark" example.com', 'curl -H "Cookie: §" example.com'],
    ['Set-Cookie: sid=abc; Path=/; HttpOnly', 'Set-Cookie: §; Path=/; HttpOnly'],
    ['Authorization: Digest username="bob", response="6629fae4"\nHost: a', 'Authorization: Digest §\nHost: a'],
    [`TOKEN="${noise(5000)}" next`, 'TOKEN="§" next'],
  ])('shape %#', (text, result) => expect(redact(text)).toBe(fill(result, MASK)))
})

test('code, prose, hashes, ids and paths stay readable', () => {
  expect(HARMLESS.map(redact)).toEqual(HARMLESS)
})

describe.each([
  [
    'RSA',
    () => generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' }),
  ],
  ['EC', () => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' })],
  [
    'encrypted',
    () =>
      generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({
        type: 'pkcs1',
        format: 'pem',
        cipher: 'aes-128-cbc',
        passphrase: 'x',
      }),
  ],
])('a private key (%s)', (_, generate) => {
  const lines = String(generate()).trim().split('\n')
  test.each(
    Object.entries({
      whole: lines.join('\n'),
      'with CRLF': lines.join('\r\n'),
      'in JSON': JSON.stringify({ pem: lines.join('\n') }),
      'on one line': lines.join(' '),
      'without its end': lines.slice(0, -2).join('\n'),
      'without its start': lines.slice(2).join('\n'),
      'with line numbers': lines.map((line, index) => `${String(index + 1).padStart(5, '0')}| ${line}`).join('\n'),
      'from grep': lines.map((line, index) => `keys/id.pem:${index + 1}:${line}`).join('\n'),
      'in a diff': lines.map((line) => `+    ${line}`).join('\n'),
      'in source code': lines.map((line) => `  "${line}\\n" +`).join('\n'),
    }),
  )('%s', (_, text) => {
    const result = redact(`Look at this:\n${text}\nWhy does it fail?`)
    expect(lines.filter((line) => /^[\w+/=]{8,}$/.test(line) && result.includes(line.slice(-8)))).toEqual([])
    expect(result).toMatch(/^Look at this:\n.*\nWhy does it fail\?$/s)
  })
})

test.each([
  ['a <private>b</private> c', 'a  c'],
  ['a <PRIVATE>b\nb</Private> c <private reason="x">d</private >e', 'a  c e'],
  ['a <private>b <private>c</private> d</private> e', 'a  e'],
  ['a <private>b <private>c</private> d', 'a '],
  ['a <private>never closed', 'a '],
  ['a </private> b', 'a </private> b'],
  ['a `<private>`b`</private>` c', 'a `` c'],
  ['PASS<private>x</private>WORD=hunter2', `PASSWORD=${MASK}`],
])('private spans: %j', (text, result) => expect(redact(text)).toBe(result))

describe('the shortcut for text without a cue', () => {
  test("has a cue for each of secretlint's rules, which its tokens hold", () => {
    const tokens = Object.values(secretlintTokens(1))
    expect(secretlint).toHaveLength(tokens.length)
    expect(recommended).toHaveLength(tokens.length + 6)
    for (const rule of secretlint) {
      const found = tokens.filter((token) => rule.find(token).length > 0)
      expect(found, rule.cues[0]).toHaveLength(1)
      expect(rule.cues.some((cue) => found[0].includes(cue))).toBe(true)
    }
  })

  test('finds exactly the rules whose cues are in a text', async () => {
    const word = (maxLength) =>
      fc.string({ unit: fc.constantFrom('a', 'b', 'A', 'B', '-', 'я'), minLength: 1, maxLength })
    await fc.assert(
      fc.property(fc.array(fc.array(word(4), { maxLength: 3 })), word(20), (lists, text) => {
        const rules = lists.map((cues) => ({ cues, find: () => [] }))
        const cued = rules.filter(({ cues }) => cues.some((cue) => text.toLowerCase().includes(cue.toLowerCase())))
        expect(cueScanner(rules)(text) ?? new Set()).toEqual(new Set(cued))
      }),
      { seed: 1, numRuns: 300 },
    )
  })

  test('gives what applying every rule gives', async () => {
    const whole = [...SURE_PLACES, ...LIKELY_PLACES].map((place) => fill(place, noise(20)))
    const piece = fc
      .tuple(
        fc.constantFrom(...whole, ...HARMLESS.slice(0, -1), ...Object.values(secretlintTokens(2))),
        fc.nat(20),
        fc.nat(120),
      )
      .map(([text, start, length]) => text.slice(start % 2 ? 0 : start, start + length))
    const text = fc.array(fc.oneof(piece, fc.string({ maxLength: 3 })), { maxLength: 3 }).map((parts) => parts.join(''))
    await fc.assert(
      fc.property(text, (text) => redact(text) === mask(text, RULES)),
      { seed: 1, numRuns: 3000 },
    )
  })
})

test('masking twice changes nothing more', () => {
  const once = masked([...SURE_PLACES, ...LIKELY_PLACES], [noise(32)])
  expect(once.map(redact)).toEqual(once)
})

test('a secret is masked although its name was taken for the value of the line before', () => {
  const secret = noise(32, 0, HEX)
  expect(redact(`Bearer <token>\n<key>Password</key><string>${secret}</string>`)).not.toContain(secret)
})

test('a secret stays masked among any other lines', async () => {
  const around = fc.array(fc.constantFrom(...HARMLESS), { maxLength: 3 })
  const place = fc.constantFrom(...SURE_PLACES, ...LIKELY_PLACES)
  await fc.assert(
    fc.property(around, place, around, fc.nat(), fc.constantFrom('\n', '\r\n'), (above, place, below, seed, eol) => {
      const secret = noise(32, seed, HEX)
      expect(redact([...above, fill(place, secret), ...below].join(eol))).not.toContain(secret.slice(-12))
    }),
    { seed: 1, numRuns: 1000 },
  )
})

// A quadratic pattern would need hours for these, so the test's ordinary time limit is the check.
test.each([
  'a=',
  'a',
  ' ',
  '\\',
  'key=',
  'password="',
  'password=a ',
  'x://a:',
  'eyJ',
  'xoxb-a',
  'mysql ',
  '<private></private>',
])('a long line of %j does not hide the secret after it', (unit) => {
  const token = secretlintTokens(1).npm
  const text = `token ${unit.repeat((unit.length > 2 ? 300_000 : 4_000_000) / unit.length)}\n${token}`
  expect(redact(text).slice(-60)).not.toContain(token)
})
