/** Something that keeps going wrong until it is put right. There is one for each cause, however much waits on it. */
export interface Problem {
  /** `<area>.<what>`, then `:<subject>` where there can be several: `graphiti.unreachable`, `store.damaged:/a/b.db`. */
  code: string
  /** `offline` heals by itself when a server comes back; `attention` needs the user; a `notice` only informs. */
  severity: 'attention' | 'offline' | 'notice'
  message: string
  remedy: string
  /** The button that the window offers beside the remedy. */
  action?: 'retry' | 'settings' | 'repair'
  since: number
}
