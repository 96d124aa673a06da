import { Fragment, type ReactNode } from 'react'
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from 'react-aria-components'
import { createStore, useStore } from '../lib/store.ts'
import { Button } from './Button.tsx'
import { Form, type FrameProps } from './Form.tsx'
import { clearToast } from './Toast.tsx'

const shown = createStore<{ dialog: ReactNode; id: number }>({ dialog: null, id: 0 })

/** Shows a dialog, in place of the one that is open. */
export function openDialog(dialog: ReactNode): void {
  if (dialog) clearToast()
  shown.set({ dialog, id: shown.get().id + 1 })
}
export const closeDialog = () => openDialog(null)

export function OpenDialog() {
  const { dialog, id } = useStore(shown)
  return <Fragment key={id}>{dialog}</Fragment>
}

export function Dialog({ title, buttons, cancel, ...form }: FrameProps & { buttons?: ReactNode; cancel?: string }) {
  return (
    <ModalOverlay className="overlay" isOpen onOpenChange={closeDialog}>
      <Modal className="dialog">
        <AriaDialog>
          <Form
            {...form}
            heading={<Heading slot="title">{title}</Heading>}
            buttons={
              <>
                <div className="row grow">{buttons}</div>
                <Button label={cancel ?? (form.submit ? 'Cancel' : 'Close')} onPress={closeDialog} />
              </>
            }
          />
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  )
}
