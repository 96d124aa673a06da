import { useState } from 'react'
import type { MissingFolder, RepairResult } from '../../shared/api/repair.ts'
import { count } from '../../shared/format.ts'
import { bridge, call } from '../api/client.ts'
import { useQuery } from '../api/use-query.ts'
import { Button } from '../components/Button.tsx'
import { Dialog, openDialog } from '../components/Dialog.tsx'
import { Loaded, Notice } from '../components/feedback.tsx'
import { Field, Switch } from '../components/inputs.tsx'
import { Path } from '../components/layout.tsx'
import { titleOf } from '../lib/format.ts'

interface Plan {
  run: (how: { dryRun: boolean; backup: boolean }) => Promise<RepairResult>
  undoes?: boolean
  /** What the form held, for going back to it. */
  typed?: { old: string; new: string; count: string }
}

const RELINK: Plan = { run: (how) => call('relink', how) }
const UNDO: Plan = { run: ({ dryRun }) => call('undoRepair', { dryRun }), undoes: true }
const MOST_MOVES_SHOWN = 100

/** Nothing is changed before its preview has been shown. */
async function preview(plan: Plan) {
  const { moves } = await plan.run({ dryRun: true, backup: false })
  if (!moves.length) throw new Error(plan.undoes ? 'There is no repair to undo.' : 'No session would move.')
  openDialog(<Confirm plan={plan} moves={moves} />)
}

export function Repair({ typed = { old: '', new: '', count: '' } }) {
  const missing = useQuery('checkFolders', {}, { live: false })
  const [form, setForm] = useState(typed)
  const field = (name: keyof typeof form) => ({
    value: form[name],
    onChange: (text: string) => setForm({ ...form, [name]: text }),
  })
  const move: Plan = {
    typed: form,
    run: (how) => call('moveSessions', { ...form, count: form.count ? Number(form.count) : undefined, ...how }),
  }
  const browse = async () => setForm({ ...form, new: (await call('pickFolder', {})) ?? form.new })
  return (
    <Dialog
      title="Repair moved folders"
      submit={{ label: 'Preview', run: () => preview(move), disabled: !form.old || !form.new }}
      buttons={<Button look="quiet" label="Undo last repair…" onPress={() => preview(UNDO)} />}
    >
      <Loaded query={missing}>
        {(folders) => <Missing folders={folders} onChoose={(old, place) => setForm({ ...form, old, new: place })} />}
      </Loaded>

      <Field label="Old folder" {...field('old')} />
      <Field label="New folder" {...field('new')} beside={bridge && <Button label="Browse…" onPress={browse} />} />
      <Field label="How many of its latest sessions" type="number" min={1} placeholder="All" {...field('count')} />
    </Dialog>
  )
}

function Missing({ folders, onChoose }: { folders: MissingFolder[]; onChoose: (old: string, place: string) => void }) {
  if (!folders.length) return <Notice tone="good">No moved folder was found.</Notice>
  const found = folders.filter(({ movedTo }) => movedTo).length
  return (
    <>
      <Notice
        action={found > 0 && <Button label={`Relink ${count(found, 'folder')}…`} onPress={() => preview(RELINK)} />}
      >
        OpenCode cannot resume sessions whose folder is gone.
      </Notice>
      <ul className="rows">
        {folders.map(({ directory, sessions, movedTo, guesses }) => (
          <li key={directory} className="row">
            <div className="grow">
              <strong>{directory}</strong>
              <small>
                {count(sessions, 'session')}. {movedTo && `The repository is now at ${movedTo}.`}
                {!movedTo && guesses.length > 0 && `Only the name matches ${guesses.join(', ')}.`}
              </small>
            </div>
            <Button label="Fill in" onPress={() => onChoose(directory, movedTo ?? guesses[0] ?? '')} />
          </li>
        ))}
      </ul>
    </>
  )
}

function Confirm({ plan, moves }: { plan: Plan; moves: RepairResult['moves'] }) {
  const [backup, setBackup] = useState(false)
  const run = async () => openDialog(<Done plan={plan} result={await plan.run({ dryRun: false, backup })} />)
  const label = `Move ${count(moves.length, 'session')}${plan.undoes ? ' back' : ''}`
  return (
    <Dialog
      title={`${label}?`}
      submit={{ label, run }}
      buttons={<Button look="quiet" label="Back" onPress={() => openDialog(<Repair typed={plan.typed} />)} />}
    >
      <p className="muted">Only the folder that OpenCode has on record changes. No conversation is touched.</p>
      {!plan.undoes && (
        <Switch
          label="Copy the whole store first"
          hint="Undo works without the copy."
          value={backup}
          onChange={setBackup}
        />
      )}
      <ul className="rows">
        {moves.slice(0, MOST_MOVES_SHOWN).map((move) => (
          <li key={move.store + move.session}>
            <div className="grow">
              <span className="clip">{titleOf(move)}</span>
              <small className="row">
                <Path>{move.from}</Path> to <Path>{move.to}</Path>
              </small>
            </div>
          </li>
        ))}
      </ul>
      {moves.length > MOST_MOVES_SHOWN && <small>And {count(moves.length - MOST_MOVES_SHOWN, 'more session')}.</small>}
    </Dialog>
  )
}

function Done({ plan, result }: { plan: Plan; result: RepairResult }) {
  return (
    <Dialog
      title={plan.undoes ? 'Repair undone' : 'Repaired'}
      buttons={!plan.undoes && <Button label="Undo…" onPress={() => preview(UNDO)} />}
    >
      <Notice tone="good">Moved {count(result.moves.length, 'session')}.</Notice>
      {result.backups.map((file) => (
        <small key={file}>The copy is at {file}</small>
      ))}
    </Dialog>
  )
}
