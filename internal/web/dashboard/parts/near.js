// Keeps a long page small, by drawing only what is on or near the screen.

import { h, useLayoutEffect, useRef, useState } from '../lib/ui.js';
/** @import { Child } from '../lib/ui.js' */

/** @type {WeakMap<Element, (isNear: boolean) => void>} */
const listeners = new WeakMap();
const observer = new IntersectionObserver((entries) => {
  for (const entry of entries) listeners.get(entry.target)?.(entry.isIntersecting);
}, { rootMargin: '1200px 0px' });

/**
 * Far from the screen it is an empty box, as tall as it last was or else as `height` guesses.
 * @param {{ height: number, always?: boolean, draw: () => Child }} props
 */
export function Near({ height, always, draw }) {
  const box = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [state, setState] = useState({ isNear: false, measured: 0 });
  useLayoutEffect(() => {
    const element = /** @type {HTMLDivElement} */ (box.current);
    listeners.set(element, (isNear) => setState((was) => {
      isNear ||= element.contains(document.activeElement);
      return isNear === was.isNear ? was : { isNear, measured: element.offsetHeight };
    }));
    observer.observe(element);
    return () => observer.unobserve(element);
  }, []);
  const isDrawn = always || state.isNear;
  return h('div', { ref: box, style: { height: isDrawn ? '' : `${state.measured || height}px` } }, isDrawn && draw());
}

/** Cuts a list into runs, each with the index of its first item. @template T @param {T[]} items @param {number} size */
export const inGroups = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => ({ first: at * size, items: items.slice(at * size, (at + 1) * size) }));
