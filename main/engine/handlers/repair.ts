import type { repair } from '../../../shared/api/repair.ts'
import { missingFolders, moveFolder, relinkFolders, undoRepair } from '../../repair/repair.ts'
import { absolutePath } from '../paths.ts'
import type { Handlers } from './types.ts'

export const handlers: Handlers<typeof repair> = {
  checkFolders: async (context, { away }) => (await missingFolders(context)).filter((folder) => away || !folder.away),
  relink: relinkFolders,
  moveSessions: (context, input) =>
    moveFolder(context, absolutePath(input.old, context.env), absolutePath(input.new, context.env), input),
  undoRepair,
}
