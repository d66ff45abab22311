// The finished messages, the one that ended last first. None of them changes, so the list only grows at its ends.

import { useData } from './live.js';
import { get } from './session.js';
/** @import { Entry } from './types.js' */

const pageSize = 12;
/** Beyond this many, a new entry pushes the oldest out. */
const mostUnasked = 300;

/** @param {Entry} [last] @returns {Promise<{ items: Entry[], more: boolean }>} */
const pageAfter = (last) => get('/finished', { limit: pageSize, ...(last && { before: last.id }) });

class Finished {
  /** @type {Entry[]} */
  entries = [];
  more = false;

  async refresh() {
    const { items, more } = await pageAfter();
    const joint = more ? this.entries.findIndex(({ id }) => id === items.at(-1)?.id) : -1;
    const all = joint < 0 ? items : [...items, ...this.entries.slice(joint + 1)];
    this.entries = all.slice(0, Math.max(mostUnasked, this.entries.length));
    this.more = joint < 0 ? more : this.more || all.length > this.entries.length;
    return this;
  }

  async loadOlder() {
    const last = this.entries.at(-1);
    const { items, more } = await pageAfter(last);
    if (last?.id !== this.entries.at(-1)?.id) return; // the list has begun anew meanwhile
    this.entries = [...this.entries, ...items];
    this.more = more;
  }
}

export const useFinished = () => useData('finished', (/** @type {Finished} */ list = new Finished()) => list.refresh());
