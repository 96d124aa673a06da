import { afterAll, beforeAll } from 'vitest'
import { connectGraphiti } from '../../main/graphiti/clients/index.ts'
import { graphitiContract } from '../graphiti/contract.ts'
import { runningBuiltin } from './rig.ts'

let rig, stop
beforeAll(async () => void (rig = await runningBuiltin({}, { cleanUp: (end) => (stop = end) })))
afterAll(() => stop?.())

graphitiContract(() => connectGraphiti(rig.context))
