/** Masks secrets and drops `<private>` spans. Redact before clipping: half a secret may no longer look like one. */
export type Redact = (text: string) => string

/** The rules are loaded on first use, so that a command with nothing to index does not pay for them. */
export async function loadRedactor(): Promise<Redact> {
  return (await import('./redactor.ts')).redact
}
