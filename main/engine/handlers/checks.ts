import type { Check } from '../../../shared/api/method.ts'
import { type checks, HIDDEN } from '../../../shared/api/settings.ts'
import { messageOf } from '../../../shared/errors.ts'
import { count } from '../../../shared/format.ts'
import { checkLlm } from '../../graphiti/builtin/index.ts'
import { checkGraphiti } from '../../graphiti/clients/index.ts'
import { examine } from '../../memory/damage.ts'
import { listProblems } from '../../memory/problems.ts'
import { listProjects } from '../../memory/projects.ts'
import { findStores } from '../../opencode/stores.ts'
import { connect } from '../../recall/connect.ts'
import { settingsProblem } from '../config.ts'
import type { Config, Context } from '../context.ts'
import { readDraft } from '../draft.ts'
import { freshen } from '../freshen.ts'
import { runningEngine } from '../runs.ts'
import { checkServers } from '../servers.ts'
import { checkUsable } from '../usable.ts'
import type { Handlers } from './types.ts'

export const handlers: Handlers<typeof checks> = {
  async test(context, { link, values, llmKey }) {
    const config = context.draftConfig(readDraft(values, context.config()))
    if (link === 'opencode') return checkOpenCode(config)
    if (link === 'graphiti') return checkGraphiti(context, config)
    return checkLlm(config, llmKey === undefined || llmKey === HIDDEN ? await context.llmKey() : llmKey, context.env)
  },

  async doctor(context) {
    const broken = settingsProblem(context)
    if (broken) return [{ name: 'Settings', result: 'failed', detail: broken.message, remedy: broken.remedy }]
    const config = context.config()
    examine(context.memory.path)
    checkUsable(context.memory)
    await freshen(context)
    const links = await Promise.all([
      checkOpenCode(config),
      checkGraphiti(context, config),
      config.graphitiApi === 'builtin' ? context.llmKey().then((key) => checkLlm(config, key, context.env)) : [],
      checkRecall(context),
    ])
    const found = [
      { name: 'Settings', result: 'ok', detail: context.settingsFile } as const,
      ...checkEngine(context),
      ...links.flat(),
    ]
    const others = listProblems(context.memory)
      .filter(({ message }) => !found.some(({ detail }) => detail === message))
      .map(({ severity, message, remedy }): Check => {
        return { name: 'Reported', result: severity === 'attention' ? 'failed' : 'warning', detail: message, remedy }
      })
    return [...found, ...others]
  },
}

const okUnless = (name: string, detail: string, remedy: string | false): Check =>
  remedy ? { name, result: 'warning', detail, remedy } : { name, result: 'ok', detail }

async function checkOpenCode(config: Config): Promise<Check[]> {
  const stores = findStores(config).map((store) => store.path)
  const detail = stores.join(', ') || `None in ${config.opencodeData}.`
  const remedy = !stores.length && 'Use OpenCode once, or name its data folder with OPENCODE_HOME or in the settings.'
  return [okUnless('OpenCode stores', detail, remedy), ...(await checkServers(config))]
}

function checkEngine(context: Context): Check[] {
  const turns = context.memory.value<number>('SELECT count(*) FROM turn')!
  const connected = listProjects(context.memory).filter((project) => context.connection(project).connected).length
  const running = runningEngine(context) !== null
  return [
    okUnless('Memory', `${count(turns, 'turn')} in ${context.memory.path}`, false),
    okUnless('Engine', running ? 'Running.' : 'Not running.', !running && 'Start the app, or run watch or sync.'),
    okUnless('Projects', `${connected} connected.`, !connected && 'Nothing is sent until you add a project.'),
  ]
}

async function checkRecall(context: Context): Promise<Check[]> {
  const remedy = 'Run connect, or press "Connect to OpenCode" in the settings.'
  try {
    const { file, diff } = await connect(context, { remove: true, dryRun: true })
    return [okUnless('Recall', `${diff ? 'Set up' : 'Not set up'} in ${file}.`, !diff && remedy)]
  } catch (error) {
    return [okUnless('Recall', messageOf(error), remedy)]
  }
}
