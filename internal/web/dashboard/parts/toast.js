// The short notice of how an action went.

import { icon } from '../lib/icons.js';
import { h, Store, useEffect, useStore } from '../lib/ui.js';
import { Marked } from './tokens.js';

/** @typedef {'good' | 'warn' | 'bad'} Tone */

/** A failure stays until it is dismissed or outdated. Other news goes after so many milliseconds. */
const shownFor = 8000;

const current = new Store(/** @type {{ text: string, tone: Tone } | undefined} */ (undefined));

/** @param {string} text may hold `code` @param {Tone} [tone] */
export const toast = (text, tone = 'good') => current.set({ text, tone });

export const dismissToast = () => current.set(undefined);

/** A failure tells of the page and the connection as they were. */
export function dismissFailure() {
  if (current.value?.tone === 'bad') dismissToast();
}

export function Toast() {
  const shown = useStore(current);
  useEffect(() => {
    if (!shown || shown.tone === 'bad') return;
    const timer = setTimeout(dismissToast, shownFor);
    return () => clearTimeout(timer);
  }, [shown]);
  return h('div', { role: 'alert' }, shown && h('div', { class: `toast ${shown.tone}` },
    icon(shown.tone === 'good' ? 'check' : 'alert'), h('p', {}, h(Marked, { text: shown.text })),
    h('button', { class: 'button quiet square', 'aria-label': 'Dismiss', onClick: dismissToast }, icon('cross'))));
}
