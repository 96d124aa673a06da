export { builtinAddress } from './address.ts'
export { checkBuiltin, checkLlm } from './checks.ts'
export { startBuiltin } from './service.ts'
