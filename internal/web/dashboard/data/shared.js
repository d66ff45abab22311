// What every page needs to know.

import { Store } from '../lib/ui.js';
import { get } from './session.js';
/** @import { Agent, Health, Question, Queue, Stuck } from './types.js' */

/** @typedef {{ agents: Agent[], today: Agent['today'], queue: Queue, questions: Question[], stuck: Stuck[] }} Shared */

export const health = new Store(/** @type {Health | undefined} */ (undefined));
let checking = false;

/** @returns {Promise<Shared>} */
export async function loadShared() {
  checkHealth();
  const [{ agents, today }, queue, { questions }, { stuck }] = await Promise.all([get('/agents'), get('/queue'), get('/questions'), get('/stuck')]);
  // By name, so that none moves under the pointer when it gets work.
  return { agents: /** @type {Agent[]} */ (agents).sort((a, b) => a.name.localeCompare(b.name)), today, queue, questions, stuck };
}

/** Nothing waits for this, since it takes seconds when Docker hangs. */
async function checkHealth() {
  if (checking) return;
  checking = true;
  health.set(await fetch('/healthz', { signal: AbortSignal.timeout(20_000) }).then((response) => response.json()).catch(() => undefined));
  checking = false;
}
