// Loads data for a component, and again whenever the server reports a change.

import { Store, useLayoutEffect, useRef, useStore } from '../lib/ui.js';
import { isLoggedIn, Refusal } from './session.js';
import { currentVisit } from './visit.js';

/** @template T @typedef {{ data?: T, error?: Error }} Loaded */

/** A visit keeps so many results for going back. */
const mostKept = 100;

/** What the components on screen use. @type {Set<{ resource: Resource<any> }>} */
const uses = new Set();

/** Why something on screen is out of date, or ''. */
export const staleness = new Store('');

/** @template T @extends {Store<Loaded<T>>} */
class Resource extends Store {
  #loading = false;
  #outdated = false;

  /** @param {(previous: T | undefined) => Promise<T>} load */
  constructor(load) {
    super({});
    this.load = load;
  }

  /** Loads once more after any load that is under way, so that no change is missed and none pile up. */
  async refresh() {
    this.#outdated = true;
    if (this.#loading) return;
    this.#loading = true;
    while (this.#outdated && isLoggedIn()) {
      this.#outdated = false;
      const { data } = this.value;
      try {
        this.set({ data: await this.load(data) });
      } catch (error) {
        const isGone = error instanceof Refusal && error.status === 404;
        this.set({ data: isGone ? undefined : data, error: /** @type {Error} */ (error) });
      }
      noteStaleness();
    }
    this.#loading = false;
  }
}

function noteStaleness() {
  const stale = [...uses].find(({ resource: { value } }) => value.error && value.data !== undefined);
  staleness.set(stale?.resource.value.error?.message ?? '');
}

/** Loads everything on screen again. */
export function refresh() {
  for (const resource of new Set([...uses].map((use) => use.resource))) resource.refresh();
}

/**
 * `data` is undefined until the first load. After a failure it stays, under the frame's notice that it is old, unless it is gone.
 * @template T
 * @param {string} key names the data, with all that `load` depends on
 * @param {(previous: T | undefined) => Promise<T>} load may return `previous` to spare the server
 * @param {{ keep?: boolean }} [options] with `keep`, the last key's data stays until the next has come
 * @returns {Loaded<T>}
 */
export function useData(key, load, { keep = false } = {}) {
  const { loaded } = currentVisit();
  const held = useRef(/** @type {{ key: string, resource: Resource<T> } | undefined} */ (undefined));
  if (held.current?.key !== key) held.current = { key, resource: loaded.get(key) ?? new Resource(load) };
  const { resource } = held.current;
  resource.load = load;
  loaded.set(key, resource);
  if (loaded.size > mostKept) loaded.delete([...loaded.keys()][0]);

  useLayoutEffect(() => {
    const use = { resource };
    uses.add(use);
    resource.refresh();
    return () => {
      uses.delete(use);
      noteStaleness();
    };
  }, [resource]);

  const now = useStore(resource);
  const last = useRef(now);
  if (!keep || now.data !== undefined || now.error) last.current = now;
  return last.current;
}
