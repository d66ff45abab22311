// Draws the tokens that the server makes of Markdown and code.

import { Fragment, h, useMemo } from '../lib/ui.js';
import { dateAndTime, relative } from '../lib/format.js';
import { exact, prose } from '../lib/text.js';
/** @import { Child } from '../lib/ui.js' */

/** A line of code. @typedef {{ k?: string, t: string }[]} Line */
/**
 * A block of Markdown, or a piece of a line.
 * @typedef {{ type: string, text?: string, children?: Node[], url?: string, number?: number, align?: string, lines?: Line[], time?: string }} Node
 */

/** Blocks of Markdown. @param {{ nodes?: Node[] | null }} props */
export function Markdown({ nodes }) {
  return useMemo(() => h('div', { class: 'markdown' }, nodes?.map(draw)), [nodes]);
}

/** Text that has no blocks, such as a person's. @param {{ nodes?: Node[] | null }} props */
export function Inline({ nodes }) {
  return useMemo(() => h(Fragment, {}, nodes?.map(draw)), [nodes]);
}

/** One line of code, without an element around it. @param {{ tokens: Line }} props */
export function CodeLine({ tokens }) {
  return h(Fragment, {}, coloured(tokens));
}

/** @param {Line} tokens */
const coloured = (tokens) => tokens.map(({ k, t }) => (k ? h('span', { class: `token-${k}` }, exact(t)) : exact(t)));

/** One of the API's plain sentences, in which only `code` is marked. @param {{ text: string }} props */
export function Marked({ text }) {
  return h(Fragment, {}, text.split(/`([^`\n]+)`/).map((piece, i) => (i % 2 ? h('code', {}, exact(piece)) : prose(piece))));
}

/** @type {Record<string, string>} */
const tags = { quote: 'blockquote', list: 'ul', item: 'li', emphasis: 'em', strong: 'strong', struck: 's' };

/** @param {Node} node @returns {Child} */
function draw(node) {
  const { type, text = '', children = [], number = 0 } = node;
  switch (type) {
    case 'paragraph': return h('p', { dir: 'auto' }, children.map(draw));
    // Not h1 to h6, which would mix an agent's headings with the outline of the page.
    case 'heading': return h('p', { class: `heading level-${number}`, dir: 'auto' }, children.map(draw));
    case 'numbered_list': return h('ol', { start: number }, children.map(draw));
    case 'rule': return h('hr', {});
    case 'table': return table(children);
    case 'code_block': return codeBlock(node);
    case 'code': return h('code', {}, exact(text));
    case 'link': return link(node);
    case 'checked': case 'unchecked': return h('span', { class: `checkbox ${type}`, role: 'img', 'aria-label': type === 'checked' ? 'Done' : 'Not done' });
    case 'person': case 'role': return h('bdi', { class: 'mention' }, '@', prose(text));
    case 'channel': return h('bdi', { class: 'mention' }, '#', prose(text));
    case 'time': return time(node);
    default: return type in tags ? h(tags[type], {}, children.map(draw)) : prose(text);
  }
}

/** @param {Node} node */
function codeBlock({ text, lines = [] }) {
  return h('div', { class: 'code-block' },
    text && h('p', { class: 'small' }, exact(text)),
    h('pre', {}, h('code', {}, lines.map((line, i) => [i > 0 && '\n', coloured(line)]))));
}

/** @param {Node[]} rows */
function table([head, ...rows]) {
  /** @param {Node} row @param {string} tag */
  const cells = (row, tag) => h('tr', {}, row.children?.map(({ align, children }) => h(children ? tag : 'td', { class: align && `align-${align}` }, children?.map(draw))));
  return h('div', { class: 'scrolls', tabindex: 0 }, h('table', {}, h('thead', {}, cells(head, 'th')), h('tbody', {}, rows.map((row) => cells(row, 'td')))));
}

/** The label is the agent's word, so the host that the link really leads to stands beside it. @param {Node} node */
function link({ url = '', children = [] }) {
  if (!URL.canParse(url)) return [children.map(draw), ' (', exact(url), ')'];
  const { href, host, pathname } = new URL(url);
  const label = children.length === 1 && children[0].text;
  const showsHost = label && url.endsWith(label) && label.replace(/^https?:\/\//, '').split(/[/?#]/)[0] === host;
  return [h('a', { href, target: '_blank', rel: 'noopener noreferrer' }, children.map(draw)), !showsHost && ` (${host || pathname})`];
}

/** Discord's styles of a time, but for the usual one and the relative one. @type {Record<string, Intl.DateTimeFormatOptions>} */
const timeStyles = {
  t: { timeStyle: 'short' }, T: { timeStyle: 'medium' }, d: { dateStyle: 'short' }, D: { dateStyle: 'long' }, F: { dateStyle: 'full', timeStyle: 'short' },
};

/** @param {Node} node */
function time({ time: moment = '0001-01-01T00:00:00Z', text: style = '' }) {
  const usual = dateAndTime(moment);
  const words = style === 'R' ? relative(moment) : style in timeStyles ? new Date(moment).toLocaleString(undefined, timeStyles[style]) : usual;
  return h('time', { datetime: moment, title: usual }, words);
}
