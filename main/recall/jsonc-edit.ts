import { createScanner, findNodeAtLocation, type Node, type ParseError, parseTree } from 'jsonc-parser'

// jsonc-parser's own `modify` reformats the neighbouring entry, moves its comment, and drops comments on removal.

/** The tree of JSON with comments and trailing commas; none for text that holds no value. */
export function treeOf(text: string, errors: ParseError[] = []): Node | undefined {
  return parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
}

const endOf = (node: Node) => node.offset + node.length
const splice = (text: string, start: number, end: number, added = '') => text.slice(0, start) + added + text.slice(end)
const beforeSpace = (text: string, index: number) => text.slice(0, index).trimEnd().length
const indentAt = (text: string, index: number) => /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', index) + 1))![0]

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true)
  scanner.setPosition(endOf(node))
  scanner.scan()
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined
}

/** Sets the value at a path, in the text's own indentation and line endings. What is above it must be objects. */
export function withValue(text: string, path: string[], value: unknown): string {
  const root = treeOf(text)!
  const eol = text.includes('\r\n') ? '\r\n' : '\n'
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
  const written = (indent: string) => JSON.stringify(value, null, unit).replaceAll('\n', eol + indent)
  const present = findNodeAtLocation(root, path)
  if (present) return splice(text, present.offset, endOf(present), written(indentAt(text, present.offset)))

  const [above, name] = [path.slice(0, -1), path.at(-1)!]
  const parent = findNodeAtLocation(root, above)
  if (!parent) return withValue(text, above, { [name]: value })
  const outer = indentAt(text, parent.offset)
  const last = parent.children?.at(-1)
  const trailingComma = last !== undefined && commaAfter(text, last) !== undefined
  const at = beforeSpace(text, endOf(parent) - 1)
  const entry = `${eol}${outer}${unit}${JSON.stringify(name)}: ${written(outer + unit)}${trailingComma ? ',' : ''}`
  const added = splice(text, at, at, entry + (last || text[at] !== '}' ? '' : eol + outer))
  return last && !trailingComma ? splice(added, endOf(last), endOf(last), ',') : added
}

/** Removes the property at a path, and then the object that held it if nothing else is written there. */
export function withoutValue(text: string, path: string[]): string {
  const property = findNodeAtLocation(treeOf(text)!, path)?.parent
  if (!property) return text
  const siblings = property.parent?.children ?? []
  const previous = siblings[siblings.indexOf(property) - 1]
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous))
  // Its line break goes with it, unless more follows on the line: a `//` comment above would swallow that.
  const ownsLine = /^,?[ \t]*\r?\n/.test(text.slice(endOf(property)))
  const cuts = [[ownsLine ? beforeSpace(text, property.offset) : property.offset, endOf(property)]]
  if (comma !== undefined) cuts.push([comma, comma + 1])
  const rest = cuts.sort(([a], [b]) => b! - a!).reduce((left, [start, end]) => splice(left, start!, end!), text)

  const above = path.slice(0, -1)
  const parent = findNodeAtLocation(treeOf(rest)!, above)!
  const isEmpty = /^\{\s*\}$/.test(rest.slice(parent.offset, endOf(parent)))
  return isEmpty && above.length > 0 ? withoutValue(rest, above) : rest
}
