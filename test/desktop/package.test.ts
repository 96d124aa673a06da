import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { ELECTRON, startDisplay } from '../support/desktop.ts'
import { testHome } from '../support/home.ts'
import { SHOP, testWorld } from '../support/world.ts'

const run = (program, args, options = {}) => promisify(execFile)(program, args, options)

const LAYOUTS = {
  linux: ['linux*unpacked', 'opencode-memory-app', 'resources/bin/opencode-memory'],
  darwin: [
    'mac*',
    'OpenCode Memory.app/Contents/MacOS/OpenCode Memory',
    'OpenCode Memory.app/Contents/Resources/bin/opencode-memory',
  ],
  win32: ['win*unpacked', 'OpenCode Memory.exe', 'resources/bin/opencode-memory.cmd'],
}

/** Packages the app with the Electron that the tests run on, unless `PACKAGED` names a finished build's folder. */
async function packagedApp() {
  const output = resolve(process.env.PACKAGED ?? testHome().path)
  if (!process.env.PACKAGED) {
    const version = readFileSync(join(dirname(ELECTRON), 'version'), 'utf8').trim()
    const settings = { electronDist: dirname(ELECTRON), electronVersion: version, 'directories.output': output }
    await run('electron-builder', ['--dir', ...Object.entries(settings).map(([name, value]) => `-c.${name}=${value}`)])
  }
  const [pattern, program, shim] = LAYOUTS[process.platform]
  const folder = readdirSync(output).find((name) => new RegExp(`^${pattern.replace('*', '[\\w-]*')}$`).test(name))
  return { program: join(output, folder, program), shim: join(output, folder, shim) }
}

test(
  'the packaged app starts, ingests a turn, and runs its command line without Node',
  { timeout: 240_000 },
  async () => {
    const { program, shim } = await packagedApp()
    const { home, shop, timesSent } = await testWorld()
    const windows = process.platform === 'win32'
    const linked = windows ? `"${shim}"` : join(home.path, 'opencode-memory')
    if (!windows) symlinkSync(shim, linked)
    const env = { ...home.env, SystemRoot: process.env.SystemRoot, NODE_COMPILE_CACHE: undefined }
    const cli = async (...args) => JSON.parse((await run(linked, [...args, '--json'], { env, shell: windows })).stdout)

    expect(await cli('add', SHOP)).toMatchObject({ result: 'connected' })
    const app = spawn(program, ['--no-sandbox', '--disable-gpu'], {
      env: { ...env, ...(await startDisplay()) },
      stdio: 'ignore',
    })
    const exited = once(app, 'exit')
    onTestFinished(async () => {
      app.kill()
      await exited
    })
    shop.turn('Which currency?', 'Euros.')

    await expect
      .poll(() => cli('status'), { timeout: 60_000 })
      .toMatchObject({ running: true, totals: { confirmed: 1 } })
    expect(timesSent('Which currency?')).toBe(1)
    expect(await cli('search', 'euros', '--all')).toMatchObject([{ session: shop.id }])
    expect((await cli('connect', '--dry-run')).diff).toContain(JSON.stringify(shim).slice(-20))
  },
)

test('the npm package holds only built files, and works outside the checkout', { timeout: 120_000 }, async () => {
  const { home, timesSent } = await testWorld()
  const packing = await run('npm', ['pack', '--ignore-scripts', '--json', '--pack-destination', home.path])
  const [{ filename, files }] = JSON.parse(packing.stdout)
  const others = files.map(({ path }) => path).filter((path) => !path.startsWith('out/'))
  expect(others.sort()).toEqual(['LICENSE', 'README.md', 'package.json'])

  await run('npm', ['install', '--global', '--prefer-offline', '--prefix', home.path, join(home.path, filename)], {
    cwd: home.path,
  })
  const installed = join(home.path, 'bin/opencode-memory')
  await run(installed, ['sync', SHOP], { env: home.env, cwd: home.path })
  expect(timesSent('Floats or cents?')).toBe(1)

  const watching = spawn(installed, ['watch', '--ui'], { env: home.env, cwd: home.path })
  onTestFinished(async () => {
    watching.kill()
    await once(watching, 'exit')
  })
  const [url] = await once(watching.stdout, 'data')
  const script = /src="([^"]+\.js)"/.exec(await (await fetch(String(url).trim())).text())[1]
  expect((await fetch(new URL(script, String(url)))).headers.get('content-type')).toContain('javascript')
})
