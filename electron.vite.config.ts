import { globSync, readFileSync } from 'node:fs'
import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import type { Plugin } from 'vite'

/** The built-in Graphiti's Python files travel beside the bundles, as they are. */
const graphitiAdapter: Plugin = {
  name: 'graphiti-adapter',
  generateBundle() {
    const cwd = 'main/graphiti/builtin'
    for (const fileName of globSync('adapter/*.{py,txt}', { cwd })) {
      this.emitFile({ type: 'asset', fileName, source: readFileSync(`${cwd}/${fileName}`) })
    }
  },
}

/** The bundles are CommonJS, which Node starts in half the time that it needs for the same code as modules. */
const commonJs: Plugin = {
  name: 'commonjs-folder',
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: 'package.json', source: '{ "type": "commonjs" }\n' })
  },
}

/** These two take a tenth of a short command's time to load, and most commands import them without using them. */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  renderChunk: (code) =>
    code.replace(/require\("node:(crypto|child_process)"\)/g, 'new Proxy({}, { get: (_, name) => $&[name] })'),
}

/** The MCP libraries use all of zod. With a copy of its own, our code starts with only the few parts that it uses. */
const ownZod: Plugin = {
  name: 'own-zod',
  enforce: 'pre',
  async resolveId(source, importer = '', options) {
    const isOurs = importer.endsWith('?own') || (source.startsWith('zod/') && !importer.includes('node_modules'))
    const found = isOurs && (await this.resolve(source, importer.replace('?own', ''), options))
    return found ? { ...found, id: `${found.id}?own` } : null
  },
}

export default defineConfig({
  main: {
    plugins: [graphitiAdapter, commonJs, lazyBuiltins, ownZod],
    build: {
      target: 'node20',
      externalizeDeps: false,
      rolldownOptions: {
        input: {
          desktop: 'main/desktop/index.ts',
          worker: 'main/desktop/worker.ts',
          cli: 'main/cli/index.ts',
          'read-thread': 'main/engine/capture/read-thread.ts',
        },
        external: ['electron', '@photostructure/sqlite'],
        // One flat folder, so that every chunk finds its neighbours by the same relative path.
        output: {
          comments: { legal: true, annotation: false, jsdoc: false },
          format: 'cjs',
          entryFileNames: '[name].js',
          chunkFileNames: '[name]-[hash].js',
        },
      },
    },
  },
  preload: {
    build: {
      externalizeDeps: false,
      rolldownOptions: { input: { preload: 'main/desktop/preload.ts' }, output: { format: 'cjs' } },
    },
  },
  renderer: {
    root: 'renderer',
    plugins: [react()],
    build: { target: 'chrome130', minify: true, rolldownOptions: { input: 'renderer/index.html' } },
  },
})
