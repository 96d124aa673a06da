import { createContext, use } from 'react'
import type { ProjectStatus, Status } from '../../shared/api/overview.ts'

export const StatusContext = createContext<Status | null>(null)

/** Nothing that calls this is rendered before the first status has come. */
export const useStatus = () => use(StatusContext)!

/** The settings or the memory cannot be read, so the status holds its problem and no true figure. */
export const isBlocked = ({ running, state, projects }: Status) => !running && state === 'attention' && !projects.length

export const isConnected = ({ connection }: ProjectStatus) => connection === 'connected' || connection === 'run'
