import { Plus, X } from 'lucide-react'
import type { Options } from '../../../shared/settings.ts'
import { Button } from '../../components/Button.tsx'
import { Input } from '../../components/inputs.tsx'
import type { Draft } from './draft.ts'

export function Servers({ draft }: { draft: Draft }) {
  const servers = draft.shown.opencodeServers as Options['opencodeServers']
  const set = (next: typeof servers) => draft.set('opencodeServers', next)
  return (
    <>
      {servers.map((server, index) => {
        const input = (key: keyof typeof server, label: string) => (
          <Input
            className="grow"
            type={key === 'password' ? key : 'text'}
            label={`${label} of server ${index + 2}`}
            placeholder={label}
            value={server[key] ?? ''}
            onChange={(text) =>
              set(servers.with(index, { ...server, [key]: text || (key === 'url' ? '' : undefined) }))
            }
          />
        )
        return (
          <div key={index} className="row">
            {input('url', 'Address')}
            {input('username', 'User name')}
            {input('password', 'Password')}
            <Button
              look="icon"
              icon={X}
              label={`Remove server ${index + 2}`}
              onPress={() => set(servers.toSpliced(index, 1))}
            />
          </div>
        )
      })}
      <div>
        <Button look="quiet" icon={Plus} label="Add another server" onPress={() => set([...servers, { url: '' }])} />
      </div>
    </>
  )
}
