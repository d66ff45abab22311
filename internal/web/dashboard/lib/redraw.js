// Lets any part ask for the page to be drawn or loaded again, without importing main.js.

/** Draws the page from what is loaded. */
export let redraw = () => {};
/** Loads everything on the page again, and draws it. */
export let refresh = () => {};

/** @param {() => void} handler */
export function onRedraw(handler) {
  redraw = handler;
}

/** @param {() => void} handler */
export function onRefresh(handler) {
  refresh = handler;
}
