import { memo, useState } from 'react'
import Markdown, { type Components } from 'react-markdown'
import remarkGfm from 'remark-gfm'
import { Boundary } from '../../components/Boundary.tsx'
import { Button } from '../../components/Button.tsx'
import { Verbatim } from '../../components/layout.tsx'
import { whole } from '../../lib/format.ts'

/** Longer text is a pasted file or log. It is shown as it is, a part at a time: parsing it would freeze the window. */
const MOST_MARKDOWN = 20_000

const heading: Components['h1'] = ({ children }) => <p className="heading">{children}</p>

/** A transcript can hold anything, so nothing in it is a link, a control or a request. Raw HTML is text by default. */
const components: Components = {
  a: ({ href, children }) => (
    <span>
      {children}
      {href !== children && <span className="muted"> ({href})</span>}
    </span>
  ),
  img: ({ src, alt }) => <span className="muted">{`[image: ${alt ? `${alt}, ` : ''}${src}]`}</span>,
  input: ({ checked }) => <span>{checked ? '☑' : '☐'}</span>,
  pre: ({ children }) => <Verbatim>{children}</Verbatim>,
  ...Object.fromEntries(['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((tag) => [tag, heading])),
}

/** A block of HTML would otherwise lose its line breaks. */
const htmlAsCode = () => (root: { children: { type: string }[] }) => {
  for (const block of root.children) if (block.type === 'html') block.type = 'code'
}

export const Prose = memo(function Prose({ text }: { text: string }) {
  const [limit, setLimit] = useState(MOST_MARKDOWN)
  const plain = <Verbatim>{text.slice(0, limit)}</Verbatim>
  if (text.length > MOST_MARKDOWN) {
    return (
      <>
        {plain}
        {text.length > limit && (
          <Button
            label={`Show more (${whole(text.length - limit)} characters left)`}
            onPress={() => setLimit(limit + 10 * MOST_MARKDOWN)}
          />
        )}
      </>
    )
  }
  return (
    <Boundary fallback={plain}>
      <Markdown remarkPlugins={[remarkGfm, htmlAsCode]} components={components} urlTransform={(url) => url}>
        {text}
      </Markdown>
    </Boundary>
  )
})
