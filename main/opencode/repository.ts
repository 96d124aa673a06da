import { readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { realFolder, statOf } from './folders.ts'

/** A git checkout on this disk. The ids are those that OpenCode gives it as a project. */
export interface Repository {
  /** The top of this worktree. */
  root: string
  /** The top of the main worktree. */
  home: string
  /** What OpenCode called it when it last ran there. */
  cachedId: string | undefined
  remote(): { id: string; name: string } | undefined
  /** Slow in a long history. */
  rootCommit(): string | undefined
}

export function repositoryAt(directory: string): Repository | undefined {
  let root = realFolder(directory)
  while (root && !statOf(join(root, '.git'))) root = dirname(root) === root ? undefined : dirname(root)
  if (!root) return undefined
  const link = firstLine(join(root, '.git'))?.replace(/^gitdir: /, '')
  const own = resolve(root, link ?? '.git')
  const shared = firstLine(join(own, 'commondir'))
  const common = resolve(own, shared ?? '.')
  return {
    root,
    home: shared && basename(common) === '.git' ? dirname(common) : root,
    cachedId: firstLine(join(common, 'opencode')),
    remote: () => remoteOf(git(root, common, 'remote', 'get-url', 'origin')),
    rootCommit: () => git(root, common, 'rev-list', '--max-parents=0', 'HEAD').split('\n').sort()[0] || undefined,
  }
}

/** The id that OpenCode would give it today. A repository with no commit and no remote has none. */
export function currentId(repository: Repository): string | undefined {
  return repository.remote()?.id ?? repository.cachedId ?? repository.rootCommit()
}

export function answersTo(repository: Repository, id: string): boolean {
  return id === repository.cachedId || id === repository.remote()?.id || id === repository.rootCommit()
}

// Here and in `git`, the module is loaded on use: every command imports this file, and few get this far.
export function sha1(text: string): string {
  return process.getBuiltinModule('node:crypto').createHash('sha1').update(text).digest('hex')
}

function remoteOf(address: string): { id: string; name: string } | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined
  const [, host, path] = url ? ['', url.hostname, url.pathname] : (/^(?:[^@/:]+@)?([^/:]+):(.+)$/.exec(address) ?? [])
  const project = path?.replace(/^\/+|(\.git)?\/*$/g, '')
  if (!host || !project || url?.protocol === 'file:') return undefined
  return { id: sha1(`git-remote:${host.toLowerCase()}/${project}`), name: basename(project) }
}

function firstLine(file: string): string | undefined {
  return statOf(file)?.isFile() ? readFileSync(file, 'utf8').split('\n')[0]?.trim() || undefined : undefined
}

const answers = new Map<string, { state: string; output: string }>()

/** Empty when git is missing or has no answer. Git rewrites a file in its folder whenever the answer could change. */
function git(root: string, gitFolder: string, ...args: string[]): string {
  const question = [root, ...args].join('\0')
  const state = ['.', 'config'].map((name) => statOf(join(gitFolder, name))?.ctimeNs).join()
  const known = answers.get(question)
  if (known?.state === state) return known.output
  // A command that runs inside a git hook inherits GIT_DIR, which would point git at another repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_COMMON_DIR: undefined }
  const { spawnSync } = process.getBuiltinModule('node:child_process')
  const result = spawnSync('git', ['-C', root, ...args], { encoding: 'utf8', env, timeout: 5000, windowsHide: true })
  const output = result.status === 0 ? result.stdout.trim() : ''
  answers.set(question, { state, output })
  return output
}
