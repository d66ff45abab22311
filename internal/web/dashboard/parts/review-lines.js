// The rows of one file's diff, fetched a page at a time as they come near the screen.

import { useOnce } from '../data/review.js';
import { get } from '../data/session.js';
import { h, useMemo } from '../lib/ui.js';
import { exactly } from './diff.js';
import { Near } from './near.js';
import { CommentBox, isSameLine } from './review-comments.js';
import { CodeLine } from './tokens.js';
/** @import { ReviewFile, ReviewLine } from '../data/review.js' */
/** @import { Child } from '../lib/ui.js' */
/** @import { Comments, Place } from './review-comments.js' */

/** @typedef {{ address: string, version: string, file: number }} Source */

/** The least height of a row in pixels, as in review.css. */
export const rowHeight = 24;
const rowsPerPage = 100;

/** @type {Record<string, string>} */
const signs = { added: '+', removed: '−' };

/** @param {{ file: ReviewFile, source: Source, comments: Comments }} props */
export function Lines({ file, source, comments }) {
  return h('div', { class: 'diff-lines', onKeyDown: moveByArrows }, Array.from({ length: Math.ceil(file.rows / rowsPerPage) }, (_, at) => {
    const height = Math.min(rowsPerPage, file.rows - at * rowsPerPage) * rowHeight;
    return h(Near, { key: at, height, draw: () => h(Page, { file, source, comments, page: at + 1, height }) });
  }));
}

/** Tab stops at one line of each page, and the arrows reach the others. @param {KeyboardEvent} event */
function moveByArrows(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const numbers = [.../** @type {HTMLElement} */ (event.currentTarget).querySelectorAll('button.numbers')];
  const at = numbers.indexOf(/** @type {Element} */ (event.target));
  if (!step || at < 0) return;
  event.preventDefault();
  /** @type {HTMLElement | undefined} */ (numbers[at + step])?.focus();
}

/** @param {{ file: ReviewFile, source: Source, comments: Comments, page: number, height: number }} props */
function Page({ file, source: { address, ...query }, comments, page, height }) {
  const { data, error } = useOnce(`${address} ${query.version} ${query.file} ${page}`,
    () => /** @type {Promise<{ items: ReviewLine[] }>} */ (get(`${address}/lines`, { ...query, page })));
  const rows = useMemo(() => {
    const tabStop = data?.items.find((line) => line.kind !== 'hunk');
    return data?.items.map((line, at) => {
      if (line.kind === 'hunk') return { view: h('div', { key: at, class: 'diff-row hunk' }, `⋯ line ${line.new || line.old}`) };
      /** @type {Place} */
      const place = { path: file.path, line: line.new ?? line.old ?? 0, removed: line.kind === 'removed', quote: line.tokens.map((token) => token.t).join('') };
      return { place, view: row(at, line, file, line === tabStop, () => comments.begin(place)) };
    });
  }, [data]);
  if (!rows) return h('p', { class: `small no-lines ${error ? '' : 'pending'}`, style: { height: `${height}px` } }, error?.message ?? 'Loading…');
  const own = comments.list.filter((comment) => comment.path === file.path);
  return rows.flatMap(/** @returns {Child[]} */ ({ place, view }, at) => {
    const comment = place && own.find((candidate) => isSameLine(candidate, place));
    return comment ? [view, h(CommentBox, { key: `comment ${at}`, comment, comments })] : [view];
  });
}

/** @param {number} key @param {ReviewLine} line @param {ReviewFile} file @param {boolean} isTabStop @param {() => void} comment */
function row(key, line, file, isTabStop, comment) {
  const name = line.kind === 'context' ? `line ${line.new}` : `${line.kind} line ${line.new ?? line.old}`;
  const ending = line.ending === 'none' ? file.mode !== 'link' && 'no newline' : file.mixed_endings && line.kind !== 'context' && line.ending;
  // The end of a drag that selects code is no wish to comment.
  const onClick = (/** @type {MouseEvent} */ event) => (event.detail === 0 || getSelection()?.isCollapsed !== false) && comment();
  return h('div', { key, class: `diff-row ${line.kind}`, onClick },
    h('button', { type: 'button', class: 'numbers', tabIndex: isTabStop ? 0 : -1, 'aria-label': `Comment on ${name}`, 'data-old': line.old, 'data-new': line.new }),
    h('span', { class: 'sign', 'aria-hidden': true }, signs[line.kind]),
    h('code', {}, h(CodeLine, { tokens: line.tokens }),
      line.cut && h('span', { class: 'remark' }, `${exactly(line.cut, 'more character')}`),
      ending && h('span', { class: 'remark' }, ending)));
}
