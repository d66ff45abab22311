// The entries of the browser's history. Going back finds a page's data and its scroll as they were left.

/** @typedef {{ path: string, query: URLSearchParams, scroll: number, loaded: Map<string, any> }} Visit */

const mostVisits = 20;

/** @type {Map<number, Visit>} */
const visits = new Map();

/** @returns {Visit} */
export function currentVisit() {
  const known = visits.get(history.state);
  if (known) return known;
  const [path, ...query] = location.hash.slice(1).split('?');
  const visit = { path: path || '/', query: new URLSearchParams(query.join('?')), scroll: 0, loaded: new Map() };
  history.replaceState(Math.random(), '');
  visits.set(history.state, visit);
  if (visits.size > mostVisits) visits.delete([...visits.keys()][0]);
  return visit;
}

export const forgetVisits = () => visits.clear();

history.scrollRestoration = 'manual';
addEventListener('scroll', () => {
  const visit = visits.get(history.state);
  if (visit) visit.scroll = scrollY;
}, { passive: true });
