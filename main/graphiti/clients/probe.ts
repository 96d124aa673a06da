const SUBJECT = 'MemoryProbe'

/** The text of a marker that any model turns into one fact, so that a fact search can find it. */
export function probeBody(time: number): string {
  return `user: The service ${SUBJECT}${time} depends on the service ${SUBJECT}Target.`
}

export const probeQuery = (time: number) => `${SUBJECT}${time} depends on the service ${SUBJECT}Target`

export const isProbeFact = (text: string, time: number | '' = '') => text.includes(`${SUBJECT}${time}`)
