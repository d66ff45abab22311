// What a person has typed or ticked and not yet sent. It outlasts the page and the session, and goes at log-out.

import { Store, useStore } from '../lib/ui.js';

const prefix = 'disclaw-draft:';

/** @returns {Record<string, any>} */
function stored() {
  const entries = Object.keys(localStorage).filter((name) => name.startsWith(prefix)).flatMap((name) => {
    try {
      return [[name.slice(prefix.length), JSON.parse(localStorage.getItem(name) ?? '')]];
    } catch {
      return [];
    }
  });
  return Object.fromEntries(entries);
}

const drafts = new Store(stored());
/** The drafts for which the browser had no room. They last only as long as the tab. @type {Set<string>} */
const unsaved = new Set();

/** Files are too large to store, so a draft has their names, and they last as long as the tab. @type {Map<string, File[]>} */
export const draftFiles = new Map();

addEventListener('storage', ({ key }) => {
  if (key && !key.startsWith(prefix)) return;
  drafts.set({ ...stored(), ...Object.fromEntries([...unsaved].map((name) => [name, drafts.value[name]])) });
});
addEventListener('beforeunload', (event) => unsaved.size > 0 && event.preventDefault());

/** @template T @param {string} key @param {T} empty @returns {T} */
export const readDraft = (key, empty) => drafts.value[key] ?? empty;

/** @param {string} key @param {unknown} value any JSON, or undefined to remove the draft */
export function writeDraft(key, value) {
  const all = { ...drafts.value, [key]: value };
  unsaved.delete(key);
  localStorage.removeItem(prefix + key);
  if (value === undefined) delete all[key];
  try {
    if (value !== undefined) localStorage.setItem(prefix + key, JSON.stringify(value));
  } catch {
    unsaved.add(key);
  }
  drafts.set(all);
}

/** Like useState. Setting the empty value removes the draft. @template T @param {string} key @param {T} empty @returns {[T, (value: T) => void]} */
export function useDraft(key, empty) {
  return [useStore(drafts)[key] ?? empty, (value) => writeDraft(key, JSON.stringify(value) === JSON.stringify(empty) ? undefined : value)];
}

/** Lists the drafts whose keys begin alike, to find those whose subject is gone. @param {string} start @returns {[key: string, value: any][]} */
export const useDrafts = (start) => Object.entries(useStore(drafts)).filter(([key]) => key.startsWith(start));

export function eraseDrafts() {
  draftFiles.clear();
  for (const key of Object.keys({ ...stored(), ...drafts.value })) writeDraft(key, undefined);
}
