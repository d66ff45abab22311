import { useState } from 'react'

export default function App() {
  const [loaves, setLoaves] = useState(0)
  return (
    <main>
      <h1>Fresh bread</h1>
      <button onClick={() => setLoaves(loaves + 1)}>In the basket: {loaves}</button>
    </main>
  )
}
