import { join } from 'node:path'

/** A path in the build folder. Every bundle is in its `main`; run from source, this file looks in `out`. */
export function builtPath(...names: string[]): string {
  const fromSource = import.meta.filename.endsWith('.ts')
  return join(import.meta.dirname, fromSource ? '../../out' : '..', ...names)
}
