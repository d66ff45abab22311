// The list of a review's files, and each file's part of the page.

import { exact } from '../lib/text.js';
import { h, useLayoutEffect, useMemo, useRef, useState } from '../lib/ui.js';
import { counts, notesOn } from './diff.js';
import { inGroups, Near } from './near.js';
import { Lines, rowHeight } from './review-lines.js';
/** @import { Review, ReviewFile } from '../data/review.js' */
/** @import { Comments } from './review-comments.js' */

const filesPerGroup = 20;
const namesPerGroup = 50;
/** In pixels, for what is not drawn. */
const [headHeight, nameHeight] = [58, 44];

/** @type {Record<string, string>} */
const whyNoLines = {
  binary: 'A binary file has no lines to show.',
  secret: 'Not shown, since it may hold secrets.',
  too_large: 'This change is too large to show.',
  unreadable: 'It could not be read, or is not a regular file.',
};

/** @param {{ address: string, review: Review, comments: Comments, start?: number }} props `start` is the index of the file to go to */
export function ReviewFiles({ address, review: { files, version }, comments, start }) {
  // An object, so that going to the same file again is a change.
  const [wanted, setWanted] = useState(start === undefined ? undefined : { index: start, reached: false });
  const [opened, setOpened] = useState(/** @type {Record<number, boolean>} */ ({}));
  const groups = useMemo(() => inGroups(files, filesPerGroup), [files]);
  const isOpen = (/** @type {number} */ index) => opened[index] ?? !files[index].folded;

  return h('div', { class: 'review' },
    h(FileList, { files, go: (index) => setWanted({ index, reached: false }) }),
    h('section', { class: 'diffs', 'aria-label': 'Changes' }, h('p', { class: 'small' }, 'Choose a line to comment on it.'), groups.map(({ first, items }) => h(Near, {
      key: first,
      always: wanted && wanted.index >= first && wanted.index < first + filesPerGroup,
      height: items.reduce((sum, file, at) => sum + headHeight + (isOpen(first + at) ? file.rows * rowHeight : 0), 0),
      draw: () => items.map((file, at) => h(FileDiff, {
        key: at, file, comments, source: { address, version, file: first + at + 1 }, open: isOpen(first + at),
        wanted: wanted?.index === first + at ? wanted : undefined,
        setOpen: (open) => setOpened((others) => ({ ...others, [first + at]: open })),
      })),
    }))));
}

/** @param {{ files: ReviewFile[], go: (index: number) => void }} props */
function FileList({ files, go }) {
  const [filter, setFilter] = useState('');
  const groups = useMemo(() => inGroups([...files.entries()].filter(([, file]) => file.path.toLowerCase().includes(filter.toLowerCase())), namesPerGroup), [files, filter]);
  /** @param {[number, ReviewFile]} entry */
  function name([index, file]) {
    const cut = file.path.lastIndexOf('/') + 1;
    return h('button', { key: index, type: 'button', title: file.path, onClick: () => go(index) },
      h('span', { class: 'grow' },
        h('code', { class: 'line' }, exact(file.path.slice(cut))),
        h('span', { class: 'line small' }, exact([file.path.slice(0, cut), notesOn(file)].filter(Boolean).join(' · ')))),
      counts(file));
  }
  return h('nav', { class: 'card file-list', 'aria-label': 'Changed files' },
    files.length > filesPerGroup && h('input', {
      type: 'search', placeholder: 'Find a file', 'aria-label': 'Find a file', value: filter,
      onInput: (/** @type {Event} */ event) => setFilter(/** @type {HTMLInputElement} */ (event.target).value),
    }),
    h('div', { class: 'names' },
      groups.length === 0 && h('p', { class: 'small' }, 'No changed file has that in its path.'),
      groups.map(({ first, items }) => h(Near, { key: `${filter} ${first}`, always: first === 0, height: items.length * nameHeight, draw: () => items.map(name) }))));
}

/**
 * @param {{ file: ReviewFile, source: import('./review-lines.js').Source, comments: Comments, open: boolean,
 *   setOpen: (open: boolean) => void, wanted?: { reached: boolean } }} props
 */
function FileDiff({ file, source, comments, open, setOpen, wanted }) {
  const card = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    if (!wanted || wanted.reached) return;
    wanted.reached = true;
    // After the frame, which puts a new page at its top.
    requestAnimationFrame(() => {
      card.current?.scrollIntoView();
      card.current?.querySelector('button')?.focus({ preventScroll: true });
    });
  }, [wanted]);
  function toggle() {
    // Its head stays in view while the file scrolls, and the file would fold away above the screen.
    if (card.current && card.current.getBoundingClientRect().top < 0) card.current.scrollIntoView();
    setOpen(!open);
  }
  return h('div', { ref: card, class: 'card file-diff' },
    h('h2', {}, h('button', { type: 'button', 'aria-expanded': open, onClick: toggle },
      h('span', { class: 'grow' }, h('code', {}, exact(file.path)), ' ', h('span', { class: 'small' }, exact(notesOn(file)))), counts(file))),
    open && (file.rows > 0 ? h(Lines, { file, source, comments }) : h('p', { class: 'small no-lines' }, whyNoLines[file.omitted ?? ''] ?? 'No line changed.')));
}
