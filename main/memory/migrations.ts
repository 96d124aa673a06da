import { delivery } from './schema/delivery.ts'
import { engine } from './schema/engine.ts'
import { history } from './schema/history.ts'
import { search } from './schema/search.ts'

/** Only ever appended to. The file's `user_version` counts those that have run. */
export const MIGRATIONS = [history + search + delivery + engine]
/** "OCMM". It keeps us out of another program's database. */
export const APPLICATION_ID = 0x4f434d4d
