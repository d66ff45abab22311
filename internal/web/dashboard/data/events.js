// Follows the server's stream of changes, and opens it again whenever it ends.

import { request } from './session.js';

const firstWait = 500;
const longestWait = 5000;
/** The server writes every 15 seconds, so this much silence is a dead connection. */
const longestSilence = 40_000;
/** A browser has six connections to a server for all its tabs, so a hidden tab holds none and only looks now and then. */
const lookEvery = 20_000;

/**
 * @param {() => void} changed
 * @param {(online: boolean) => void} connected
 * @returns {() => void} stops following
 */
export function follow(changed, connected) {
  let connection = new AbortController();
  let timer = 0;
  let wait = firstWait;

  function hangUp() {
    clearTimeout(timer);
    connection.abort();
  }

  /** @param {number} ms @param {() => void} work */
  function after(ms, work) {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  }

  function lost() {
    hangUp();
    connected(false);
    after(wait, connect);
    wait = Math.min(wait * 2, longestWait);
  }

  async function connect() {
    hangUp();
    if (document.hidden) {
      changed();
      after(lookEvery, connect);
      return;
    }
    const { signal } = (connection = new AbortController());
    after(longestSilence, lost);
    try {
      const response = await request('/events', { signal });
      const reader = response.ok ? response.body?.getReader() : undefined;
      while (reader && !(await reader.read()).done) {
        wait = firstWait;
        after(longestSilence, lost);
        connected(true);
        changed();
      }
    } catch {
      // A broken stream is the same as one that ends.
    }
    if (!signal.aborted) lost();
  }

  document.addEventListener('visibilitychange', connect);
  connect();
  return () => {
    document.removeEventListener('visibilitychange', connect);
    hangUp();
  };
}
