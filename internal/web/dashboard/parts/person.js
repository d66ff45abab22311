// Says who is logged in.

import { useData } from '../data/live.js';
import { get, sessionToken } from '../data/session.js';
import { prose } from '../lib/text.js';
import { h } from '../lib/ui.js';

/** @typedef {{ id: string, name: string }} Person */

export function LoggedInAs() {
  // Another link, also in another tab, may have changed who that is.
  const { data: person } = useData(`person ${sessionToken()}`,
    async (/** @type {Person | undefined} */ previous) => previous ?? get('/sessions/current'), { keep: true });
  return h('p', { class: 'person small line', title: person && `Logged in as ${person.name}` },
    person && [h('span', {}, 'Logged in as '), h('bdi', {}, prose(person.name))]);
}
