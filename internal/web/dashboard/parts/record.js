// What came with a message, and what was said and done in its turn.

import { icon } from '../lib/icons.js';
import { toFile } from '../lib/links.js';
import { exact, prose } from '../lib/text.js';
import { h } from '../lib/ui.js';
import { Calls } from './calls.js';
import { Inline, Markdown } from './tokens.js';
/** @import { Item, Part } from '../data/record.js' */
/** @import { Entry } from '../data/types.js' */
/** @import { Child } from '../lib/ui.js' */

/** @type {Record<string, string>} */
const partNames = {
  quote: 'In reply to', forward: 'Forwarded', opening: 'The start of the thread', preview: 'Link preview', left_out: 'Not given to the agent',
  unpacked: 'Not unpacked', addition: 'Added', pull_comment: 'Comment on the pull request', failed_check: 'Failed check',
};

/** @param {string} agent @param {Part[]} parts */
export function partsOfMessage(agent, parts) {
  const named = parts.flatMap(({ path }) => (path ? [{ name: path.slice(path.lastIndexOf('/') + 1), path }] : []));
  return [
    files(agent, named),
    parts.filter(({ path }) => !path).map(({ kind, from, text = '', cut }) =>
      h('details', { class: 'part', open: kind === 'addition' || kind === 'left_out' || undefined },
        h('summary', {}, h('span', { class: 'line' }, partNames[kind] ?? kind, from && [' · ', h('bdi', {}, prose(from))])),
        h('p', { dir: 'auto' }, prose(text)), cutNote(cut))),
  ];
}

/** @param {string} agent @param {Item['files']} list */
function files(agent, list = []) {
  return list.length > 0 && h('ul', { class: 'attached' }, list.map(({ name, path }) => h('li', {}, path
    ? h('a', { class: 'button', href: toFile(agent, path) }, icon('file'), exact(name))
    : h('span', { class: 'small' }, exact(name), ' (only in the chat)'))));
}

/** @param {boolean} [cut] */
const cutNote = (cut) => cut && h('p', { class: 'small' }, 'This is too long to show whole.');

/** @param {Item} item */
const isCall = ({ kind }) => kind === 'tool' || kind === 'refused';

/** Each piece's key stays the same as the turn grows. @param {Entry} entry @param {Item[][]} pages @param {number} firstPage */
export function turnOf(entry, pages, firstPage) {
  return pages.flatMap((items, page) => items.flatMap((item, i) => {
    const key = `${firstPage + page} ${i}`;
    if (item.kind === 'words') return h(Markdown, { key, nodes: item.tokens });
    if (!isCall(item)) return h('div', { key, class: `aside ${item.kind}-step` }, aside(item), files(entry.agent, item.files), cutNote(item.cut));
    if (i > 0 && isCall(items[i - 1])) return [];
    const end = items.findIndex((other, at) => at > i && !isCall(other));
    return h(Calls, { key, message: entry.id, items: items.slice(i, end < 0 ? undefined : end) });
  }));
}

/** @param {Item} item @returns {Child} */
function aside({ kind, status, tokens, options, result = '', by = '', files: sent }) {
  /** @param {Child[]} words */
  const label = (...words) => h('p', { class: 'small' }, words);
  const person = h('strong', {}, h('bdi', {}, prose(by)));
  if (kind === 'resumed') return label('Interrupted here, and taken up again');
  if (kind === 'steered') return [label(person, ' added'), h('p', { class: 'typed', dir: 'auto' }, h(Inline, { nodes: tokens }))];
  if (kind === 'posted') return [label(sent ? 'Sent a file' : 'Posted in the chat'), tokens && h(Markdown, { nodes: tokens })];
  return [
    label('Asked a question'), tokens && h(Markdown, { nodes: tokens }),
    options && label('Choices: ', prose(options.join(' · '))),
    status === 'done' && h('p', { class: 'typed', dir: 'auto' }, person, ': ', prose(result)),
    status === 'unfinished' && label('Not answered. ', prose(result)),
  ];
}
