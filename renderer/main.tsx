import './styles/index.css'
import { createRoot } from 'react-dom/client'
import { bridge, followChanges } from './api/client.ts'
import { navigate } from './lib/route.ts'
import { App } from './shell/App.tsx'

bridge?.onNavigate(navigate)
void followChanges()
createRoot(document.getElementById('root')!).render(<App />)
