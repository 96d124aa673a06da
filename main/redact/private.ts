const TAG = /<(\/?)private(?:\s[^<>]{0,200})?>/gi

/** Drops `<private>` spans. They nest, and one that is never closed runs to the end of the text. */
export function dropPrivate(text: string): string {
  const tags = [...text.matchAll(TAG)]
  const lastClose = tags.findLast((tag) => tag[1])?.index ?? -1
  let kept = ''
  let from = 0
  let depth = 0
  for (const { 0: tag, 1: closes, index } of tags) {
    const end = index + tag.length
    if (closes) {
      if (depth > 0 && --depth === 0) from = end
      continue
    }
    const onlyMentioned = index > lastClose && text[index - 1] === '`' && text[end] === '`'
    if (!onlyMentioned && depth++ === 0) kept += text.slice(from, index)
  }
  return depth > 0 ? kept : kept + text.slice(from)
}
