import { createRoot } from 'react-dom/client'

createRoot(document.getElementById('root')!).render(<h1>OpenCode Memory</h1>)
