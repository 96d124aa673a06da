/** The pauses that the tray and the window offer. `until` gives the time at which one would end. */
export const PAUSES: { label: string; until: () => number | undefined }[] = [
  { label: 'For an hour', until: () => Date.now() + 3_600_000 },
  { label: 'Until tomorrow', until: () => new Date().setHours(24, 0, 0, 0) },
  { label: 'Until resumed', until: () => undefined },
]
