// What every page needs to know.

import { redraw } from '../lib/redraw.js';
import { get } from './session.js';
/** @import { Child } from '../lib/dom.js' */
/** @import { Agent, Health, Question, Queue, Stuck } from './types.js' */

/** @typedef {{ agents: Agent[], queue: Queue, questions: Question[], stuck: Stuck[] }} Shared */
/**
 * A page keeps its own data. `load` is called before the first `view`, and again at every change.
 * @typedef {{ title: string, load: () => Promise<void>, view: (shared: Shared) => Child }} Page
 */

/** @type {Health | undefined} */
export let health;
let checking = false;

/** @returns {Promise<Shared>} */
export async function loadShared() {
  checkHealth();
  const [{ agents }, queue, { questions }, { stuck }] = await Promise.all([get('/agents'), get('/queue'), get('/questions'), get('/stuck')]);
  // By name, so that none moves under the pointer when it gets work.
  return { agents: /** @type {Agent[]} */ (agents).sort((a, b) => a.name.localeCompare(b.name)), queue, questions, stuck };
}

/** Nothing waits for this, since it takes seconds when Docker hangs. */
async function checkHealth() {
  if (checking) return;
  checking = true;
  health = await fetch('/healthz', { signal: AbortSignal.timeout(20_000) }).then((response) => response.json()).catch(() => undefined);
  checking = false;
  redraw();
}
