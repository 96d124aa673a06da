import { openSource, type Source } from '../../memory/sessions-read.ts'
import type { Sqlite } from '../../memory/sqlite.ts'
import { statOf } from '../../opencode/folders.ts'
import { openStore } from '../../opencode/open-store.ts'
import type { Store } from '../../opencode/store.ts'
import type { StoreFile } from '../../opencode/stores.ts'

/** Sets what went wrong in the store apart from what goes wrong in the memory, which is not the store's problem. */
export class StoreFailure extends Error {}

/** A store that is opened when it is needed, and again when its file has been replaced. */
export class StoreLink {
  readonly file: StoreFile
  #open: { store: Store; fileState: string } | undefined

  constructor(file: StoreFile) {
    this.file = file
  }

  ask<Result>(question: (store: Store) => Result): Result {
    try {
      this.#open ??= { fileState: this.#fileState(), store: openStore(this.file) }
      return question(this.#open.store)
    } catch (cause) {
      this.close()
      throw new StoreFailure('', { cause })
    }
  }

  #fileState(): string {
    const file = statOf(this.file.path)
    return `${file?.ino}:${this.file.kind === 'database' && file?.mtimeNs}`
  }

  source(memory: Sqlite): Source {
    if (this.#open?.fileState !== this.#fileState()) this.close()
    const identity = this.ask((store) => store.identity())
    return openSource(memory, this.file.path, this.file.kind, identity)
  }

  /** Undefined while the store is closed or cannot be read. */
  version(): string | undefined {
    return unlessStoreFails(() => this.#open && this.ask((store) => store.version()))
  }

  /** An open connection would keep OpenCode from removing its WAL when it exits. */
  close(): void {
    this.#open?.store.close()
    this.#open = undefined
  }
}

/** For quick looks. The next sweep meets the same failure and reports it. */
export function unlessStoreFails<Result>(work: () => Result): Result | undefined {
  try {
    return work()
  } catch (error) {
    if (error instanceof StoreFailure) return undefined
    throw error
  }
}
