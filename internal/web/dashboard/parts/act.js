// Buttons that ask the server for something.

import { refresh } from '../data/live.js';
import { post } from '../data/session.js';
import { icon } from '../lib/icons.js';
import { h, Store, useStore } from '../lib/ui.js';
import { dismissToast, toast } from './toast.js';
/** @import { Child } from '../lib/ui.js' */

const underWay = new Store(/** @type {unknown[]} */ ([]));

/**
 * Does work unless work on the same subject is under way. A failure becomes a toast, and the page's data is loaded again.
 * @param {unknown} subject @param {() => Promise<unknown>} work
 */
export async function act(subject, work) {
  if (underWay.value.includes(subject)) return;
  underWay.set([...underWay.value, subject]);
  dismissToast();
  await work().catch((error) => toast(error.message, 'bad'));
  underWay.set(underWay.value.filter((other) => other !== subject));
  refresh();
}

/** Tells whether work on a subject is under way. @param {unknown} subject */
export const useBusy = (subject) => useStore(underWay).includes(subject);

/** @param {{ subject: unknown, style: string, work: () => Promise<unknown>, onlyReads?: boolean, children?: Child }} props */
function ActButton({ subject, style, work, onlyReads, children }) {
  const onClick = (/** @type {MouseEvent} */ event) => event.detail < 2 && act(subject, work);
  // With its key, a button for another subject is a new button, which lib/steady.js guards.
  return [h('button', { key: subject, type: 'button', class: `button ${style}`, 'data-acts': onlyReads ? undefined : '', 'aria-disabled': useBusy(subject) || undefined, onClick }, children)];
}

/** @param {unknown} subject what it acts on @param {string} style @param {() => Promise<unknown>} work @param {Child[]} label */
export const actButton = (subject, style, work, ...label) => h(ActButton, { subject, style, work }, label);

/**
 * For work that changes nothing, so that a stray tap needs no guard.
 * @param {unknown} subject @param {string} style @param {() => Promise<unknown>} work @param {Child[]} label
 */
export const readButton = (subject, style, work, ...label) => h(ActButton, { subject, style, work, onlyReads: true }, label);

/** @param {number} id of a running message */
export const stopButton = (id) => actButton(`message ${id}`, 'danger', () => post(`/messages/${id}/stop`), icon('stop'), 'Stop');

/** @param {number} id of a waiting message */
export const cancelButton = (id) => actButton(`message ${id}`, '', () => post(`/messages/${id}/cancel`), 'Cancel');

/** @param {{ more: boolean, loadOlder: () => Promise<void> }} feed */
export const olderButton = (feed) => feed.more && readButton(feed, 'quiet wide', () => feed.loadOlder(), 'Show older');
