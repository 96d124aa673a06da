import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'

export default defineConfig({
  main: {
    build: {
      target: 'node20',
      externalizeDeps: false,
      rolldownOptions: {
        input: { desktop: 'main/desktop/index.ts', worker: 'main/desktop/worker.ts', cli: 'main/cli/index.ts' },
        external: ['electron', '@photostructure/sqlite'],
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
