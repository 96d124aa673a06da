import { accessSync, chmodSync, constants, existsSync, mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { messageOf, UserError } from '../../shared/errors.ts'
import { lockOf, markIfDamaged, noteSetAside, setAsideIfDamaged } from './damage.ts'
import { APPLICATION_ID, MIGRATIONS } from './migrations.ts'
import { Sqlite } from './sqlite.ts'
import { isWriteFailure, noteIfUnwritable, unusableMessage } from './unwritable.ts'

export function openMemory(path: string): Sqlite {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    // SQLite would give its journal the same mode, which outlasts the user's mending of the file.
    if (existsSync(path)) accessSync(path, constants.W_OK)
    const aside = setAsideIfDamaged(path)
    const memory = open(path)
    noteSetAside(memory, aside)
    return memory
  } catch (error) {
    if (error instanceof UserError) throw error
    if (isWriteFailure(error)) throw new UserError(unusableMessage(path, error))
    throw new UserError(`Cannot open the memory file ${path}: ${messageOf(error)}. Check it, or set STATE_FILE.`)
  }
}

function open(path: string): Sqlite {
  const memory = new Sqlite(path)
  memory.onError = (error) => {
    noteIfUnwritable(memory, error)
    markIfDamaged(memory, error)
  }
  try {
    migrate(memory)
    // FULL, because "this was sent" has to outlive a power cut. secure_delete, because forgotten text has to go.
    memory.exec('PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4194304')
    memory.exec('PRAGMA temp_store = MEMORY')
    return memory
  } catch (error) {
    memory.close()
    throw error
  }
}

function migrate(memory: Sqlite): void {
  if (checkedVersion(memory) === MIGRATIONS.length) return
  chmodSync(memory.path, 0o600)
  if (!existsSync(lockOf(memory.path))) new Sqlite(lockOf(memory.path)).close()
  memory.exec('PRAGMA journal_mode = WAL')
  memory.transaction(() => {
    // Asked again under the lock, as another process may have been first.
    for (const migration of MIGRATIONS.slice(checkedVersion(memory))) memory.exec(migration)
    memory.exec(`PRAGMA user_version = ${MIGRATIONS.length}; PRAGMA application_id = ${APPLICATION_ID}`)
  })
}

function checkedVersion(memory: Sqlite): number {
  const [version, application, tables] = memory.tuples<[number, number, number]>(
    'SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id',
  )[0]!
  if (tables && application !== APPLICATION_ID) {
    throw new UserError(`${memory.path} is another program's database. Set STATE_FILE to a different file.`)
  }
  if (version > MIGRATIONS.length) {
    throw new UserError(`${memory.path} was written by a newer OpenCode Memory. Upgrade to open it; it is untouched.`)
  }
  return version
}
