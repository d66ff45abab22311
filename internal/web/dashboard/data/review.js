// The shapes of reviews and tasks. internal/web/api/review.go has the originals.

import { useData } from './live.js';
import { get, Refusal } from './session.js';

/**
 * @typedef {{ name: string, title: string, conversation: string, branch?: string, state: 'preparing' | 'ready' | 'cleared' | 'ended',
 *   created_at: string, working: boolean, last_turn?: number }} Task
 */
/**
 * @typedef {{ path: string, old_path?: string, change: string, old_mode?: string, mode?: string, added: number, removed: number,
 *   rows: number, omitted?: string, folded?: string, mixed_endings?: boolean }} ReviewFile
 */
/**
 * @typedef {{ agent: string, conversation: string, task?: Task, version: string, files: ReviewFile[], git?: string[],
 *   undone: boolean, can_undo: boolean }} Review
 */
/** @typedef {{ kind: string, old?: number, new?: number, tokens: { k?: string, t: string }[], ending?: string, cut?: number }} ReviewLine */

/** Follows whether a turn is undone, and fetches its files only once. @param {string | number} id */
export const useTurnReview = (id) => useData(`review of message ${id}`, async (/** @type {Review | undefined} */ previous) => {
  /** @type {Review} */
  const next = await get(`/messages/${id}/review`, previous ? { known: previous.version } : {});
  return previous?.version === next.version ? { ...next, files: previous.files } : next;
});

/**
 * Loads what is dear to make. A refusal is final too, so it is not asked for again at each event.
 * @template T @param {string} key @param {() => Promise<T>} load @returns {{ data?: T, error?: Error }}
 */
export function useOnce(key, load) {
  const { data, error } = useData(key, async (/** @type {T | Refusal | undefined} */ previous) =>
    previous ?? load().catch((failure) => (failure instanceof Refusal ? failure : Promise.reject(failure))));
  return data instanceof Refusal ? { error: data } : { data, error };
}
