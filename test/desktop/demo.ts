const HOUR = 3_600_000

const read = (filePath) => ({ tool: 'read', input: { filePath } })
const WORK = [
  read('src/checkout/price.ts'),
  read('src/checkout/cart.ts'),
  { tool: 'edit', input: { filePath: 'src/checkout/price.ts' } },
  { tool: 'bash', input: { command: 'npm test -- checkout' }, exit: 1 },
  { tool: 'bash', input: { command: 'npm test -- checkout' }, exit: 0 },
]

const SESSIONS = [
  [
    'shop-api',
    'Store prices in cents',
    'Totals are off by a cent on large carts. Find out why.',
    'The cause is floating point. PriceService now hands whole cents to CartStore.\n\n' +
      '```ts\nconst total = items.reduce((sum, item) => sum + item.cents * item.quantity, 0)\n```\n\n' +
      '- Rounding happens **once**, in `formatPrice`.\n- TaxRules are applied by PriceService before rounding.',
  ],
  ['shop-api', 'Retry failed webhooks', 'Webhooks get lost on deploys.', 'WebhookWorker retries through JobQueue.'],
  ['storefront', 'Fix the flaky checkout test', 'Why does it fail in CI?', 'CheckoutPage must wait for CartStore.'],
  ['shop-api', 'Move sessions to Redis', 'Logins drop on restart.', 'AuthService keeps logins in RedisStore.'],
  ['infra', 'Nightly database backups', 'Set up backups.', 'BackupJob writes to ColdStorage every night.'],
  ['shop-api', 'Expire abandoned carts', 'Carts pile up.', 'JobQueue sweeps CartStore. CartStore lives in RedisStore.'],
  ['notes', 'Plan the next release', 'What is left?', 'Only the changelog.'],
]

const MODELS = ['anthropic/claude-sonnet-4-5', 'openai/gpt-5', 'anthropic/claude-sonnet-4-5', 'ollama/homemade-7b']

/** Four weeks of work in four projects. `sessionIn(project, title, options)` makes each session. */
export function addDemoHistory(sessionIn) {
  return SESSIONS.map(([project, title, prompt, answer], index) => {
    const start = Date.now() - (index * 83 + 80) * HOUR
    const session = sessionIn(project, title, { time: start })
    for (let turn = 0; turn < 6; turn++) {
      const size = 1 + ((index * 7 + turn * 5) % 9)
      const model = MODELS[index % MODELS.length]
      const [asked, answered] = turn ? ['Add a test for it.', 'Added, and it passes.'] : [prompt, answer]
      session.turn(asked, answered, {
        time: start + turn * 15 * HOUR,
        tools: WORK,
        model,
        cost: model.startsWith('ollama') ? 0 : size * 0.11,
        tokens: { input: size * 9000, output: size * 2500, cache: { read: size * 120_000, write: size * 4000 } },
      })
    }
    return session
  })
}
