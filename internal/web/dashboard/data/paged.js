// Something long that is loaded a page at a time, and stays as it is while a person reads it.

import { useData } from './live.js';

/** @template Page @typedef {{ pages: Page[], last: Page, loadNext: () => Promise<void> }} Paged */

/**
 * @template Page
 * @param {string} key as for useData
 * @param {(before: Page[]) => Promise<Page>} load returns the page that follows these
 * @param {(first: Page) => boolean} [isPartial] whether to begin anew at the server's next change
 * @returns {import('./live.js').Loaded<Paged<Page>>}
 */
export function usePaged(key, load, isPartial) {
  return useData(key, async (/** @type {Paged<Page> | undefined} */ previous) => {
    if (previous && !isPartial?.(previous.pages[0])) return previous;
    const first = await load([]);
    const paged = {
      pages: [first],
      last: first,
      async loadNext() {
        paged.last = await load(paged.pages);
        paged.pages.push(paged.last);
      },
    };
    return paged;
  });
}
