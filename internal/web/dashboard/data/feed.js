// A list of messages, newest first, that grows at both ends and keeps what a person is reading.

import { useData } from './live.js';
import { get } from './session.js';
/** @import { Entry } from './types.js' */

/** @param {Entry} entry */
export const isFinished = (entry) => !['queued', 'running', 'offered'].includes(entry.state);

/** A list that is further behind than this begins anew. */
const mostPages = 10;
/** Beyond this many, a new entry pushes the oldest out, or a page that stays open for weeks would crawl. */
const mostUnasked = 300;

/**
 * Loads a feed and follows its changes.
 * @param {ConstructorParameters<typeof Feed>} source
 * @returns {import('./live.js').Loaded<Feed>}
 */
export function useFeed(...source) {
  return useData(`feed ${source[0]} ${JSON.stringify(source[1])}`, async (feed = new Feed(...source)) => {
    await feed.refresh();
    return feed;
  });
}

export class Feed {
  /** @type {Entry[]} */
  entries = [];
  /** Whether there are older entries to load. */
  more = false;

  /**
   * @param {string} path
   * @param {Record<string, string | number>} query
   * @param {(entry: Entry) => string | number} [keyOf] tells which entries replace each other
   */
  constructor(path, query, keyOf = (entry) => entry.id) {
    this.path = path;
    this.query = query;
    this.keyOf = keyOf;
  }

  /** Loads from the newest back to the oldest entry that may have changed. */
  async refresh() {
    const reach = (this.entries.findLast((entry) => !isFinished(entry)) ?? this.entries[0])?.id ?? Infinity;
    let page = await this.#page();
    const fresh = page.items;
    const fallsShort = () => page.more && fresh[fresh.length - 1].id > reach;
    for (let pages = 1; fallsShort() && pages < mostPages; pages++) {
      page = await this.#page(fresh.at(-1));
      fresh.push(...page.items);
    }
    const older = page.more && !fallsShort() ? this.entries.filter((entry) => entry.id < fresh[fresh.length - 1].id) : [];
    if (older.length === 0) this.more = page.more;
    const room = Math.max(mostUnasked, this.entries.length);
    this.#keep([...fresh, ...older]);
    if (this.entries.splice(room).length > 0) this.more = true;
  }

  async loadOlder() {
    const page = await this.#page(this.entries.at(-1));
    this.more = page.more;
    this.#keep([...this.entries, ...page.items]);
  }

  /** @param {Entry} [last] @returns {Promise<{ items: Entry[], more: boolean }>} */
  #page(last) {
    return get(this.path, last ? { ...this.query, before: last.id } : this.query);
  }

  /** @param {Entry[]} entries */
  #keep(entries) {
    const seen = new Set();
    this.entries = entries.filter((entry) => !seen.has(this.keyOf(entry)) && seen.add(this.keyOf(entry)));
  }
}
