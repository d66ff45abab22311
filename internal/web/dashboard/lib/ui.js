// Preact, as the dashboard uses it. Everything else imports it from here.

import { useLayoutEffect, useReducer } from '../preact/hooks.js';
import { options } from '../preact/preact.js';
import { steadily } from './steady.js';

export { useCallback, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from '../preact/hooks.js';
export { Fragment, h, render } from '../preact/preact.js';

/** @typedef {import('../preact/preact.js').ComponentChildren} Child */

options.debounceRendering = (draw) => queueMicrotask(() => steadily(draw));

/** A value outside the components. @template T */
export class Store {
  /** @type {Set<() => void>} */
  listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    for (const listener of this.listeners) listener();
  }
}

/** Returns a store's value, and draws the component again when it changes. @template T @param {Store<T>} store */
export function useStore(store) {
  const [, redraw] = useReducer((/** @type {number} */ count) => count + 1, 0);
  const { value } = store;
  useLayoutEffect(() => {
    const listener = () => redraw(undefined);
    store.listeners.add(listener);
    if (store.value !== value) listener();
    return () => void store.listeners.delete(listener);
  }, [store]);
  return value;
}
