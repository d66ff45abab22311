// Starts the dashboard: logs in, and follows the address and the server's changes.

import { follow } from './data/events.js';
import { refresh, useData } from './data/live.js';
import { isLoggedIn, logIn, onSessionChange, whyEnded } from './data/session.js';
import { loadShared } from './data/shared.js';
import { currentVisit, forgetVisits } from './data/visit.js';
import { guardTaps } from './lib/steady.js';
import { h, render, Store, useLayoutEffect, useRef, useState, useStore } from './lib/ui.js';
import { LoggedOutPage } from './pages/logged-out.js';
import { pending } from './parts/bits.js';
import { Frame } from './parts/frame.js';
import { dismissFailure, toast } from './parts/toast.js';
import { pageAt } from './router.js';
/** @import { Visit } from './data/visit.js' */

/** There is a visit while the browser is logged in. */
const arrival = new Store(/** @type {{ visit?: Visit, failure: string }} */ ({ failure: '' }));

function App() {
  const { visit, failure } = useStore(arrival);
  return visit ? h(Dashboard, { visit }) : h(LoggedOutPage, { failure });
}

/** @param {{ visit: Visit }} props */
function Dashboard({ visit }) {
  const { path, query } = visit;
  const { view, params, title } = pageAt(path);
  const { data: shared, error } = useData('shared', loadShared);
  const [online, setOnline] = useState(true);
  const asking = shared?.questions.length;
  const lastPath = useRef(path);

  useLayoutEffect(() => follow(refresh, setOnline), []);
  useLayoutEffect(dismissFailure, [path]);
  useLayoutEffect(() => (online ? dismissFailure() : undefined), [online]);
  useLayoutEffect(() => {
    document.title = `${asking ? `(${asking}) ` : ''}${title} · DisClaw`;
    return () => void (document.title = 'DisClaw');
  }, [asking, title]);
  useLayoutEffect(() => {
    if (lastPath.current === path) return;
    lastPath.current = path;
    scrollTo(0, visit.scroll);
    document.querySelector('main')?.focus({ preventScroll: true });
  }, [path]);

  return h(Frame, { shared, online, path }, shared ? h(view, { params, query, shared }) : pending(error));
}

async function arrive() {
  const code = /^#login=(.*)/.exec(location.hash)?.[1];
  let failure = whyEnded;
  if (code !== undefined) {
    history.replaceState(null, '', location.pathname);
    // An old link does no harm to a browser that is logged in already.
    failure = await logIn(code).then(() => '', (error) => (isLoggedIn() ? '' : error.message));
  }
  if (!isLoggedIn()) forgetVisits();
  arrival.set({ visit: isLoggedIn() ? currentVisit() : undefined, failure });
}

guardTaps(() => toast('That button had only just moved there, so nothing was done. Check it and press again.', 'warn'));
onSessionChange(arrive);
addEventListener('hashchange', arrive);
await arrive();
render(h(App, {}), /** @type {HTMLElement} */ (document.getElementById('app')));
