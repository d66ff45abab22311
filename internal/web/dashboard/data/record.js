// Loads a turn's record: its last page, and the earlier ones that the reader has had or asks for.

import { useRef } from '../lib/ui.js';
import { useData } from './live.js';
import { get } from './session.js';
/** @import { Node } from '../parts/tokens.js' */
/** @import { Entry } from './types.js' */

/** @typedef {{ kind: string, from?: string, text?: string, cut?: boolean, path?: string }} Part */
/**
 * @typedef {{ kind: string, step?: number, parent?: number, summary?: string, status?: 'running' | 'done' | 'failed' | 'unfinished',
 *   at?: string, duration_ms?: number, text?: string, tokens?: Node[], options?: string[], result?: string, by?: string,
 *   files?: { name: string, path?: string }[], cut?: boolean }} Item
 */
/** @typedef {{ parts: Part[], items: Item[], page: number, pages: number }} RecordPage */
/** @typedef {{ input: { name: string, text: string }[], result: string, input_cut: boolean, result_cut: boolean, withheld: boolean }} Call */

/** A last page with less than this comes with the one before it. */
const fewItems = 20, fewCharacters = 8000;

/** @param {RecordPage} page */
const isShort = ({ items }) => items.length < fewItems && items.reduce((sum, { text = '' }) => sum + text.length, 0) < fewCharacters;

/** @param {RecordPage} page */
const isFinal = ({ page, pages, items }) => page < pages && items.every(({ status }) => status !== 'running');

/**
 * @param {number} id @param {RecordPage[]} had @param {number} more how many earlier pages to add
 * @returns {Promise<RecordPage[]>}
 */
async function load(id, had, more) {
  /** @type {RecordPage} */
  const last = await get(`/messages/${id}/record`);
  const first = Math.max(1, Math.min(last.page, had[0]?.page ?? last.page - Number(isShort(last))) - more);
  const earlier = Array.from({ length: last.page - first }, (_, i) =>
    had.find((page) => page.page === first + i && isFinal(page)) ?? get(`/messages/${id}/record`, { page: first + i }));
  return [...await Promise.all(earlier), last];
}

/** `showEarlier` takes effect at the next refresh. @param {Entry} entry */
export function useRecord({ id, state }) {
  const held = useRef({ pages: /** @type {RecordPage[]} */ ([]), more: 0 }).current;
  const { data, error } = useData(`record ${id} ${state}`, async (/** @type {RecordPage[] | undefined} */ previous) => {
    const { more } = held;
    held.pages = previous && state !== 'running' && more === 0 ? previous : await load(id, previous ?? held.pages, more);
    held.more -= more;
    return held.pages;
  }, { keep: true });
  return { pages: data, error, showEarlier: async () => void (held.more = 1) };
}
