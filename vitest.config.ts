import { defineConfig } from 'vitest/config'

export default defineConfig(({ mode }) => ({
  test: {
    // `npm test` drives the built command line; a bare `vitest` drives its source, which needs no build.
    env: { CLI_ENTRY: mode === 'built' ? 'out/main/cli.js' : 'main/cli/index.ts' },
    alias: process.env.FUZZ
      ? [{ find: /^fast-check$/, replacement: `${import.meta.dirname}/test/support/fuzz.ts` }]
      : [],
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000 } },
    projects: [
      { extends: true, test: { name: 'core', include: ['test/**/*.test.ts'], exclude: ['test/{desktop,builtin}/**'] } },
      { extends: true, test: { name: 'builtin', include: ['test/builtin/**/*.test.ts'] } },
      { extends: true, test: { name: 'desktop', include: ['test/desktop/**/*.test.ts'] } },
    ],
  },
}))
