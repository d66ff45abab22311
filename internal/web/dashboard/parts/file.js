// Downloads and pictures. An agent's bytes never get a type or an address under which the browser would run them.

import { request } from '../data/session.js';
import { icon } from '../lib/icons.js';
import { h, useEffect, useRef, useState } from '../lib/ui.js';
import { readButton } from './act.js';

/** The API's path for a file of a workspace. @param {string} agent @param {string} path */
export const workspaceFile = (agent, path) => `/agents/${agent}/download?${new URLSearchParams({ path })}`;

/** @param {number} bytes */
export function fileSize(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  const count = bytes / 1024 ** power;
  return `${count.toFixed(power && count < 10 ? 1 : 0)} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

/** A button that saves a file. `url` is a path of the API. @param {{ url: string, name: string, children?: import('../lib/ui.js').Child }} props */
export function Download({ url, name, children }) {
  return readButton(url, '', () => save(url, name), icon('download'), children ?? 'Download');
}

/** A file may take longer than other answers. @param {string} url */
async function getBytes(url) {
  const response = await request(url, { signal: AbortSignal.timeout(600_000) });
  if (response.ok) return response.blob();
  throw new Error(await response.json().then((body) => body.error, () => `DisClaw does not answer (${response.status}).`));
}

/** A plain link would not carry the session. @param {string} url @param {string} name */
async function save(url, name) {
  const href = URL.createObjectURL(new Blob([await getBytes(url)], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A phone refuses a larger canvas. */
const longestSide = 4096;

/** A GIF, JPEG, PNG or WebP. It is drawn on a canvas, since the content policy allows no image from memory. @param {{ url: string, name: string }} props */
export function Picture({ url, name }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const [outcome, setOutcome] = useState({ url: '', failure: '' });
  useEffect(() => {
    let isShown = true;
    draw(url, canvas.current).then(() => '', (error) => error.message).then((failure) => isShown && setOutcome({ url, failure }));
    return () => void (isShown = false);
  }, [url]);
  const status = outcome.url === url ? outcome.failure : 'Loading…';
  return [
    h('canvas', { key: url, ref: canvas, class: 'picture', role: 'img', 'aria-label': name, hidden: status !== '' }),
    status && h('p', { class: 'small' }, status),
  ];
}

/** @param {string} url @param {HTMLCanvasElement | null} canvas */
async function draw(url, canvas) {
  const bitmap = await createImageBitmap(await getBytes(url)).catch(() => {
    throw new Error('This picture cannot be shown. Download it instead.');
  });
  const scale = Math.min(1, longestSide / Math.max(bitmap.width, bitmap.height));
  if (canvas) {
    Object.assign(canvas, { width: Math.ceil(bitmap.width * scale), height: Math.ceil(bitmap.height * scale) });
    canvas.getContext('2d')?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  }
  bitmap.close();
}
