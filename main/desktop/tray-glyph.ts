import type { State } from '../../shared/status.ts'

// The tray icon is drawn from distances on a 16-unit grid, so it is sharp at whatever size a system asks for.

/** The distance from a point to a shape's edge; negative inside. */
type Shape = (x: number, y: number) => number
type Point = [x: number, y: number]
export type Colour = [red: number, green: number, blue: number]

const dot =
  ([cx, cy]: Point, radius: number): Shape =>
  (x, y) =>
    Math.hypot(x - cx, y - cy) - radius

const line =
  ([ax, ay]: Point, [bx, by]: Point, radius: number): Shape =>
  (x, y) => {
    const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2)
    const t = Math.max(0, Math.min(1, along))
    return Math.hypot(x - ax - t * (bx - ax), y - ay - t * (by - ay)) - radius
  }

const union =
  (...shapes: Shape[]): Shape =>
  (x, y) =>
    Math.min(...shapes.map((shape) => shape(x, y)))

const without =
  (shape: Shape, hole: Shape): Shape =>
  (x, y) =>
    Math.max(shape(x, y), -hole(x, y))

const NODES: Point[] = [
  [7, 3.2],
  [3.2, 12],
  [12.8, 11],
]
const GRAPH = union(...NODES.flatMap((node, at) => [dot(node, 2.5), line(node, NODES[(at + 1) % 3]!, 0.6)]))
const BESIDE_BADGE = without(GRAPH, dot([12.2, 11.3], 5.2))

const GLYPHS: Record<State, { mark: Shape; badge?: Shape }> = {
  idle: { mark: GRAPH },
  working: {
    mark: BESIDE_BADGE,
    badge: union(
      line([12, 8.5], [12, 14.5], 0.95),
      line([12, 8.5], [9.4, 11.2], 0.9),
      line([12, 8.5], [14.6, 11.2], 0.9),
    ),
  },
  paused: { mark: BESIDE_BADGE, badge: union(line([10, 9], [10, 14], 1.05), line([14, 9], [14, 14], 1.05)) },
  offline: { mark: union(...NODES.map((node) => without(dot(node, 2.7), dot(node, 1.4)))) },
  attention: { mark: BESIDE_BADGE, badge: union(line([12.5, 7], [12.5, 11], 1.3), dot([12.5, 14.4], 1.35)) },
}

export interface Palette {
  ink: Colour
  alert: Colour
  /** A dark edge, for a panel whose colour we cannot know. */
  outline: boolean
}

/** Premultiplied BGRA pixels, as Electron takes them. */
export function drawGlyph(state: State, size: number, { ink, alert, outline }: Palette): Buffer {
  const { mark, badge = () => Infinity } = GLYPHS[state]
  const unit = size / 16
  const cover = (distance: number) => Math.max(0, Math.min(1, 0.5 - distance * unit))
  const pixels = Buffer.alloc(size * size * 4)
  for (let at = 0; at < size * size; at++) {
    const [x, y] = [((at % size) + 0.5) / unit, (Math.floor(at / size) + 0.5) / unit]
    const distance = Math.min(mark(x, y), badge(x, y))
    const [red, green, blue] = state === 'attention' && badge(x, y) === distance ? alert : ink
    const fill = cover(distance)
    const alpha = outline ? Math.max(fill, 0.8 * cover(distance - 0.7)) : fill
    pixels.set([blue * fill, green * fill, red * fill, 255 * alpha], at * 4)
  }
  return pixels
}
