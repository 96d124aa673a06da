/** CamelCase words, such as AuthService. */
export function entitiesOf(text: string): string[] {
  return [...new Set(text.match(/\b[A-Z][a-z]+(?:[A-Z][a-z]+)+\d*\b/g))]
}

/** Sentences that name two entities, without the speaker before them. */
export function statementsOf(text: string) {
  const sentences = new Set(text.split(/\n|: |(?<=[.?!]) /).map((sentence) => sentence.trim()))
  return [...sentences].flatMap((sentence) => {
    const [from, to] = entitiesOf(sentence)
    return to ? [{ text: sentence.slice(0, 200), from, to }] : []
  })
}
