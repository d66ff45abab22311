// Buttons that ask the server for something, and the notice when it refuses.

import { post } from '../data/session.js';
import { h } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { inline } from '../lib/markdown.js';
import { redraw, refresh } from '../lib/redraw.js';
/** @import { Feed } from '../data/feed.js' */
/** @import { Child } from '../lib/dom.js' */

/** @type {Set<unknown>} */
const underWay = new Set();
let failure = '';

/** Does work unless work on the same subject is under way. @param {unknown} subject @param {() => Promise<unknown>} work */
export async function act(subject, work) {
  if (underWay.has(subject)) return;
  underWay.add(subject);
  failure = '';
  redraw();
  await work().catch((error) => (failure = error.message));
  underWay.delete(subject);
  redraw();
  refresh();
}

/** @param {unknown} subject @param {string} style @param {() => Promise<unknown>} work @param {Child[]} label */
export function actButton(subject, style, work, ...label) {
  // The second half of a double click could land on whatever has taken this button's place.
  const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && act(subject, work);
  return h('button', { type: 'button', class: `button ${style}`, 'aria-disabled': underWay.has(subject), onclick }, label);
}

/** @param {number} id of a running message */
export const stopButton = (id) => actButton(`message ${id}`, 'danger', () => post(`/messages/${id}/stop`), icon('stop'), 'Stop');

/** @param {number} id of a waiting message */
export const cancelButton = (id) => actButton(`message ${id}`, '', () => post(`/messages/${id}/cancel`), 'Cancel');

/** @param {Feed} feed */
export const olderButton = (feed) => feed.more && actButton(feed, 'quiet wide', () => feed.loadOlder(), 'Show older');

export function failureNotice() {
  const dismiss = () => {
    failure = '';
    redraw();
  };
  return failure && h('div', { class: 'toast', role: 'alert' },
    icon('alert'), h('p', {}, inline(failure)),
    h('button', { class: 'button quiet square', 'aria-label': 'Dismiss', onclick: dismiss }, icon('cross')));
}
