// How a changed file is named, and the short list of a turn's.

import { useTurnReview } from '../data/review.js';
import { toReview } from '../lib/links.js';
import { exact } from '../lib/text.js';
import { h } from '../lib/ui.js';
import { empty, facts, pending, section } from './bits.js';
/** @import { Review, ReviewFile } from '../data/review.js' */

const mostListed = 10;

/** @type {Record<string, string>} */
const words = {
  binary: 'binary', secret: 'may hold secrets', too_large: 'too large to show', unreadable: 'not a readable file',
  lock_file: 'lock file', generated: 'generated', large: 'large', line_endings: 'line endings only',
};

/** @param {number} count @param {string} unit */
export const exactly = (count, unit) => `${count.toLocaleString('en')} ${unit}${count === 1 ? '' : 's'}`;

/** @param {{ added: number, removed: number }} lines */
export const counts = ({ added, removed }) => h('span', { class: 'counts' },
  added > 0 && h('span', { class: 'good' }, `+${added.toLocaleString('en')}`), removed > 0 && h('span', { class: 'bad' }, `−${removed.toLocaleString('en')}`));

/** All that is to say of a file besides its name and counts. @param {ReviewFile} file */
export function notesOn(file) {
  const kind = file.mode ?? file.old_mode;
  return [
    file.old_path ? `renamed from ${file.old_path}` : file.change !== 'changed' && file.change,
    file.old_mode && file.mode && file.old_mode !== file.mode ? `${file.old_mode} → ${file.mode}` : kind !== 'file' && kind,
    words[file.omitted ?? file.folded ?? ''],
  ].filter(Boolean).join(' · ');
}

/** @param {Review} review */
export function totals({ files, undone }) {
  const sum = (/** @type {'added' | 'removed'} */ side) => files.reduce((total, file) => total + file[side], 0);
  const lines = { added: sum('added'), removed: sum('removed') };
  return facts(exactly(files.length, 'file'), lines.added + lines.removed > 0 && counts(lines), undone && 'undone since');
}

export const noChanges = () => empty('file', 'No changes on record',
  'Checkpoints leave out what `.gitignore` lists, so this turn may still have changed such files. Old checkpoints are not kept.');

/** @param {Review} review */
export const gitChanges = ({ git }) => git && h('p', { class: 'small' }, 'In git: ', exact(git.join(', ')));

/** @param {{ id: string | number }} props of a finished message */
export function MessageChanges({ id }) {
  const { data: review, error } = useTurnReview(id);
  if (!review) return section('Changes', false, pending(error));
  const { files } = review;
  if (files.length === 0 && !review.git) return section('Changes', false, noChanges());
  return section('Changes', totals(review),
    files.length > 0 && h('ul', { class: 'card rows changed-files' }, files.slice(0, mostListed).map((file, index) => h('li', { key: index },
      h('a', { href: toReview(id, index + 1) }, h('span', { class: 'grow' }, h('code', {}, exact(file.path)), ' ', h('span', { class: 'small' }, exact(notesOn(file)))), counts(file))))),
    gitChanges(review),
    h('a', { class: 'button', href: toReview(id) }, files.length > mostListed ? `Review all ${exactly(files.length, 'file')}` : 'Review'));
}
