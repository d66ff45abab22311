// The browser's session, and the requests that carry it.

import { eraseDrafts } from './drafts.js';

const storageKey = 'disclaw-session';
const patience = 20_000;

/** The server's own word on why it did not do something. */
export class Refusal extends Error {
  /** @param {string} reason @param {number} status */
  constructor(reason, status) {
    super(reason);
    this.status = status;
  }
}

let changed = () => {};

/** Why the browser is logged out, if it did not ask for that. */
export let whyEnded = '';

export const sessionToken = () => localStorage.getItem(storageKey);
export const isLoggedIn = () => sessionToken() !== null;

/** @param {string} code */
export async function logIn(code) {
  const response = await reach('/api/v1/sessions', { method: 'POST', body: JSON.stringify({ code }) });
  localStorage.setItem(storageKey, (await read(response)).token);
}

/** The browser forgets its session only once the server has, so a failure cannot pass for a logout. */
export async function logOut() {
  try {
    const response = await request('/sessions/current', { method: 'DELETE' });
    if (response.status !== 401) await read(response);
  } catch (error) {
    throw new Error(`You are still logged in. ${/** @type {Error} */ (error).message}`);
  }
  eraseDrafts();
  forget('');
}

/** @param {string} why */
function forget(why) {
  whyEnded = why;
  localStorage.removeItem(storageKey);
  changed();
}

/** The handler hears of logging out, of a session that has expired, and of what other tabs do. @param {() => void} handler */
export function onSessionChange(handler) {
  changed = handler;
  addEventListener('storage', ({ key }) => (key ?? storageKey) === storageKey && handler());
}

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options) {
  const token = sessionToken();
  const response = await reach(`/api/v1${path}`, { ...options, headers: { Authorization: `Bearer ${token}` } });
  if (response.status === 401 && token === sessionToken()) forget('Your session has ended. It was logged out or has expired, or you lost access.');
  return response;
}

/** @param {string} path @param {Record<string, string | number>} [query] @param {number} [wait] in milliseconds */
export async function get(path, query = {}, wait = patience) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  return read(await request(search.size ? `${path}?${search}` : path, { signal: AbortSignal.timeout(wait) }));
}

/** @param {string} path @param {object} [body] JSON, or a form @param {number} [wait] in milliseconds */
export async function post(path, body, wait = patience) {
  return read(await request(path, { method: 'POST', body: body instanceof FormData ? body : JSON.stringify(body), signal: AbortSignal.timeout(wait) }));
}

/** @param {string} url @param {RequestInit} options */
function reach(url, options) {
  return fetch(url, { signal: AbortSignal.timeout(patience), ...options }).catch(() => {
    throw new Error('DisClaw does not answer.');
  });
}

/** @param {Response} response @returns {Promise<any>} */
async function read(response) {
  if (response.ok) return response.json();
  const reason = await response.json().then((body) => body.error, () => ''); // a proxy has no JSON
  throw reason ? new Refusal(reason, response.status) : new Error(`DisClaw does not answer (${response.status}).`);
}
