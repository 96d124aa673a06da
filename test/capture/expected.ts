import { expect } from 'vitest'

// What each recorded scenario must become. Anything that is not here, such as reasoning, must not be in a turn.

const qa = (prompt, answer) => `answered | prompt: ${prompt} | answer: ${answer}`

const prices = [
  qa(
    'Should we store prices as floats or integer cents in Postgres?',
    'Use integer cents in a `bigint` column and keep the ISO currency code beside it. Floats drift when you sum order lines.',
  ),
  qa(
    'Agreed. Priya owns the billing schema, so she reviews the migration.',
    'Noted: integer cents, and Priya reviews the billing migration.',
  ),
]
const lifetimes = 'ACCESS_TTL is 900 seconds and REFRESH_TTL is 1209600 seconds.'
const audit = 'A 14 day refresh token is long; rotate it on use.'
const shell = ['answered | prompt: !git log --format=%s | [bash git log --format=%s]']

const V1 = {
  plain: prices,
  tools: [
    'answered | prompt: The cart total ignores discounts. Fix it and show me the diff. | note: I will read the cart module first. | [read src/cart.js] | [read src/discount.js ✗] | [todowrite] | [edit src/cart.js] | [bash git diff --stat; exit 1 ✗] | answer: `total()` in src/cart.js now subtracts each line discount. There is no separate discount module.',
  ],
  'large-output': [
    'answered | prompt: Dump the access log and tell me which route is slow. | [bash cat access.log] | answer: `GET /orders/:id` peaks near 900 ms; it needs an index on `order_lines.order_id`.',
  ],
  attachments: [
    qa(
      'Here is a screenshot of the checkout banner. Does it match @README.md?\n[attached: banner.png]',
      'The banner gradient is fine, but the README never mentions a checkout banner.',
    ),
  ],
  unicode: [
    qa(
      '看板的时区应该用哪个？我们团队在上海和柏林 🌏',
      '数据库统一存 UTC，前端按用户时区显示。上海用 `Asia/Shanghai`，柏林用 `Europe/Berlin` ✅',
    ),
    qa('А как подписать кнопку экспорта по-арабски? 👩‍💻', 'Подпись: «تصدير البيانات». Не забудьте `dir="rtl"` 🎉'),
  ],
  'non-git': [qa('How long should I keep nightly backups?', 'Keep 14 nightly, 8 weekly and 12 monthly snapshots.')],
  abort: [
    expect.stringMatching(
      /^aborted \| prompt: Explain the whole payment state machine in detail.( \| answer: A payment[^|]+)?$/,
    ),
  ],
  'abort-tool': [
    expect.stringMatching(
      /^aborted \| prompt: Run the slow integration suite. \| \[bash echo starting; sleep 6( ✗)?\]$/,
    ),
  ],
  error: ['failed | prompt: Write the changelog for 2.3.0.'],
  retry: [qa('Which HTTP status fits a duplicate order?', 'Return 409 Conflict with the existing order id.')],
  subagent: [
    `answered | prompt: Have a subagent check how long our tokens live. | [task Check token lifetimes → ${lifetimes}] | answer: Access tokens last 15 minutes and refresh tokens 14 days.`,
  ],
  'subagent-child': [
    `answered | prompt: Find the token lifetimes in src/auth.js and report them. | [read src/auth.js] | answer: ${lifetimes}`,
  ],
  command: [
    `answered | prompt: Audit src/auth.js for risky defaults. | [task Audit a file → ${audit}] | answer: Nothing further is needed.`,
    qa('@explore is there any other auth code?', 'No, src/auth.js is the only auth file.'),
  ],
  'command-child': [qa('Audit src/auth.js for risky defaults.', audit)],
  compaction: [
    qa('We need a queue for order emails. BullMQ or SQS?', 'BullMQ: you already run Redis.'),
    qa('How many retries for a failed email?', 'Five, with exponential backoff from 30 seconds.'),
    qa('What do we call the dead letter queue?', 'Call it `order-emails-dead`.'),
  ],
  'auto-compaction': [
    'answered | prompt: List the source files, then propose a layout. | [bash ls src] | answer: Nothing further is needed.',
  ],
  revert: [
    qa('Which rate limiter should the login route use?', 'A sliding window: 10 attempts per minute per IP.'),
    qa(
      'Use Redis instead, we run three replicas.',
      'Use a Redis sorted set per IP so all three replicas share the window.',
    ),
  ],
  'revert-pending': [qa('Which Node version do we deploy on?', 'Node 22 LTS.')],
  fork: [
    ...prices,
    qa(
      'What about currencies with no minor unit, like JPY?',
      'Store the exponent per currency: 0 for JPY, 2 for EUR, 3 for KWD.',
    ),
  ],
  queued: [
    qa(
      'Describe our pagination scheme.',
      'Lists use keyset pagination on (created_at, id) with an opaque cursor in the response.',
    ),
    qa('Also, what is the largest page size?', 'The largest page is 200 rows.'),
  ],
  permission: ['answered | prompt: Remove the stale build output. | [bash rm -r dist] | answer: Removed dist/.'],
  'permission-rejected': ['aborted | prompt: Delete the README too. | [bash rm README.md ✗]'],
  question: [
    'answered | prompt: Set up a test runner. | note: Which test runner do you prefer? | reply: Vitest | answer: Going with Vitest.',
  ],
  shell,
  'no-reply': ['unanswered | prompt: For context: staging runs in eu-central-1.'],
  empty: [],
  'rename-archive': [qa('Do we still need the v1 webhook?', 'No. The last caller moved to v2 in March.')],
  delete: [],
  'cli-run': [qa('"Which port does the API listen on?"', 'It listens on 8080 behind the load balancer.')],
  'id-wrap': [
    qa('Which CDN serves product images?', 'Images go through Bunny CDN.'),
    qa('And how long are they cached?', 'Thirty days, with a content hash in the URL.'),
  ],
  dispose: [expect.stringMatching(/^aborted \| prompt: Walk me through the refund flow.( \| answer: A refund[^|]*)?$/)],
  killed: [
    qa('What does the nightly job do?', 'It expires carts older than 30 days.'),
    'unfinished | prompt: Now explain how it locks rows.',
  ],
  'v2-api': [
    'answered | prompt: Which package version is this repo at? | [read package.json] | answer: shop-api is at version 2.3.0.',
  ],
}

const journal = [
  qa('Should journal entries be mutable?', 'No. Keep entries append-only and correct mistakes with a reversing entry.'),
  qa('決算期は3月末です 📅', '了解です。会計年度は4月1日に始まります ✅'),
]

const V2 = {
  plain: journal,
  tools: [
    'answered | prompt: Raise the line limit to 200. | note: Reading the file first. | [read src/post.go] | [read src/limits.go ✗] | [edit src/post.go] | [bash for i in $(seq 1 2600); do echo "ok TestPost/case_$i (0.00s)"; done] | answer: MaxLines is now 200 and the tests pass.',
  ],
  attachments: [qa('Is this chart readable?\n[attached: chart.png]', 'The gradient hides the axis; use flat colours.')],
  abort: [
    'aborted | prompt: Explain double entry at length. | answer: Every posting has a debit and a credit of equal',
  ],
  error: ['failed | prompt: Draft the release notes.'],
  retry: [qa('Which rounding mode do we use?', 'Half to even.')],
  subagent: [
    'answered | prompt: Ask a subagent what the README says. | [task Read the README → The heading is "ledger".] | answer: The README holds only its heading.',
  ],
  'subagent-child': [
    qa('You are a subagent spawned by another session.\nReport the heading of README.md.', 'The heading is "ledger".'),
  ],
  compaction: [
    qa('Where do exchange rates come from?', 'From the ECB daily feed.'),
    qa('And on weekends?', 'Reuse the Friday rate.'),
  ],
  revert: [
    qa('How are accounts numbered?', 'Four digits, assets first.'),
    qa('Reserve 9000 for suspense.', '9000 is now the suspense account.'),
  ],
  'revert-pending': [qa('Who signs off month end?', 'The controller does.')],
  fork: [...journal, qa('Can a reversal be reversed?', 'Yes, it is an ordinary entry.')],
  queued: [
    qa('Describe the closing job.', 'It locks the period and rolls balances forward.'),
    qa('When does it run?', 'At 02:00 UTC on the first.'),
  ],
  permission: ['answered | prompt: Clear the tmp folder. | [bash rm -r tmp] | answer: Removed tmp/.'],
  shell,
  'archive-move': [qa('Is the CSV importer still used?', 'No, it was retired.')],
  delete: [],
  killed: ['unfinished | prompt: Explain reconciliation.'],
}

export const EXPECTED = {
  '1.1.65': V1,
  '1.2.27': V1,
  '1.17.19': V1,
  '1.19.5': V1,
  '2.2.5': V2,
  '1.19.5-then-2.2.5': {
    ...V1,
    plain: [...prices, qa('"Now add a refunds column."', 'Added refunded_cents as a bigint.')],
    'cli-run': [...V1['cli-run'], qa('"And the metrics port?"', 'Metrics are on 9090.')],
    // The migration loses this conversation.
    'v2-api': [],
  },
}

/** Well after the last recording, so that killed turns have long been silent. */
export const AFTER_RECORDINGS = Date.UTC(2027, 0, 5)
