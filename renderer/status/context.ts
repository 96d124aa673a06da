import { createContext, use } from 'react'
import type { ProjectStatus, Status } from '../../shared/api/overview.ts'

export const StatusContext = createContext<Status | null>(null)

/** Nothing that calls this is rendered before the first status has come. */
export const useStatus = () => use(StatusContext)!

export const isConnected = ({ connection }: ProjectStatus) => connection === 'connected' || connection === 'run'
