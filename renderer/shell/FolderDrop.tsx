import { FolderPlus } from 'lucide-react'
import { useEffect, useState } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { bridge } from '../api/client.ts'
import { Empty } from '../components/feedback.tsx'
import { toastFailure } from '../components/Toast.tsx'
import { connectFolders } from '../dialogs/connect-projects.tsx'
import { navigate } from '../lib/route.ts'

function connectDropped(files: File[]) {
  if (!bridge) return toastFailure('A browser does not reveal where a folder is. Type its path on the Overview.')
  navigate('overview')
  connectFolders(files.map((file) => bridge!.pathOf(file))).catch((error: unknown) => toastFailure(messageOf(error)))
}

export function FolderDrop() {
  const [hovering, setHovering] = useState(false)
  useEffect(() => {
    const listening = new AbortController()
    function onDrag(event: DragEvent) {
      if (!event.dataTransfer?.types.includes('Files')) return
      event.preventDefault()
      // Moving between elements leaves one for another; only leaving the window has no related target.
      setHovering(event.type === 'dragover' || (event.type === 'dragleave' && !!event.relatedTarget))
      if (event.type === 'drop') connectDropped([...event.dataTransfer.files])
    }
    for (const type of ['dragover', 'dragleave', 'drop'] as const) addEventListener(type, onDrag, listening)
    return () => listening.abort()
  }, [])
  if (!hovering || !bridge) return null
  return (
    <div className="folder-drop">
      <Empty icon={FolderPlus} title="Drop a folder to connect its project" />
    </div>
  )
}
