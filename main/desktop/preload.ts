import { contextBridge, ipcRenderer, webUtils } from 'electron'
import type { Bridge } from '../../shared/api/index.ts'

function subscribe(channel: string, listener: (value: string) => void): () => void {
  const forward = (_: unknown, value: string) => listener(value)
  ipcRenderer.on(channel, forward)
  return () => void ipcRenderer.off(channel, forward)
}

contextBridge.exposeInMainWorld('bridge', {
  call: (name, input) => ipcRenderer.invoke('call', name, input),
  onChange: (listener) => subscribe('changed', listener),
  onNavigate: (listener) => subscribe('navigate', listener),
  pathOf: (file) => webUtils.getPathForFile(file),
} satisfies Bridge)
