import { Ellipsis } from 'lucide-react'
import { Menu as AriaMenu, MenuItem, MenuTrigger, Popover } from 'react-aria-components'
import { useAction } from '../api/use-action.ts'
import { Button, type ButtonProps } from './Button.tsx'
import { toastFailure } from './Toast.tsx'

interface MenuProps extends ButtonProps {
  items: { label: string; run: () => unknown; danger?: boolean }[]
}

export function Menu({ items, ...button }: MenuProps) {
  const action = useAction(toastFailure)
  return (
    <MenuTrigger>
      <Button {...(button.icon ? {} : { icon: Ellipsis, look: 'icon' })} {...button} />
      <Popover className="menu" placement="bottom end" offset={4}>
        <AriaMenu>
          {items.map(({ label, run, danger }) => (
            <MenuItem key={label} data-danger={danger} onAction={() => action.run(run)}>
              {label}
            </MenuItem>
          ))}
        </AriaMenu>
      </Popover>
    </MenuTrigger>
  )
}
