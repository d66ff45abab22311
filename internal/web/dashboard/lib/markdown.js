// The Markdown that agents usually write, as views. What it does not know stays as it was written,
// HTML included. It loads no image, and only http and https are links.

import { h, useMemo } from './ui.js';
import { exact, prose } from './text.js';
/** @import { Child } from './ui.js' */

/** Longer text is shown plain, and deeper quotes and lists are not taken apart, so that no answer stalls the page. */
const longest = 100_000;
const deepest = 6;

const fence = /^ {0,3}(`{3,}|~{3,}(?!~))[^`]*$/;
const heading = /^#{1,6} (.*)/;
const quote = /^> ?/;
const item = /^ {0,1}(?:[-*+]|(\d{1,9})[.)]) /;
const rule = /^(?:-{3,}|\*{3,})$/;
const underHead = /^(?=.*\|)(?=.*-)[\s|:-]+$/;

const span = new RegExp([
  /\\(?<escaped>[\\`*_~|<>[\]()#-])/,
  /``(?<wide>.{1,500}?)``/,
  /`(?<code>[^`\n]+)`/,
  /\*\*(?<strong>\S.{0,500}?)\*\*/,
  /(?<![\w*])\*(?<em>[^\s*][^*\n]{0,500})\*(?!\w)/,
  /!?\[(?<label>[^[\]\n]{1,300})\]\((?<target>https?:\/\/[^\s()]+)\)/,
  /(?<![\w\])])!?\[(?<name>[^[\]\n]{1,300})\]\((?:file:\/\/|sandbox:)?(?<path>(?=[^\s():]*[./])[^\s():]{1,500}(?::\d+)?)\)/,
  /(?<url>https?:\/\/[^\s<>`]*[^\s<>`.,:;!?'")\]*])/,
].map((pattern) => pattern.source).join('|'), 'g');

/** @param {string} text */
export const markdown = (text) => h(Markdown, { text });

/** @param {{ text: string }} props */
function Markdown({ text }) {
  return useMemo(() => h('div', { class: 'markdown' }, text.length > longest ? h('p', {}, prose(text)) : blocks(text.split(/\r?\n/), 0)), [text]);
}

/** @param {string[]} lines @param {number} depth @returns {Child} */
function blocks(lines, depth) {
  /** @type {Child[]} */
  const views = [];
  let at = 0;
  /** @param {(line: string) => boolean} belongs */
  const take = (belongs) => {
    const from = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(from, at);
  };
  const startsTable = () => lines[at].includes('|') && underHead.test(lines[at + 1] ?? '');
  const startsBlock = () => [fence, heading, quote, item].some((start) => start.test(lines[at])) || startsTable();

  while (at < lines.length) {
    const line = lines[at];
    const mark = fence.exec(line)?.[1];
    if (!line.trim()) {
      at++;
    } else if (mark) {
      at++;
      const code = take((next) => !(next.trim().startsWith(mark) && /^(`+|~+)$/.test(next.trim())));
      views.push(h('pre', {}, h('code', {}, exact(code.join('\n')))));
      at++;
    } else if (heading.test(line)) {
      views.push(h('p', { class: 'heading' }, inline(lines[at++].replace(heading, '$1'))));
    } else if (rule.test(line)) {
      views.push(h('hr', {}));
      at++;
    } else if (quote.test(line) && depth < deepest) {
      views.push(h('blockquote', {}, blocks(take((next) => quote.test(next)).map((next) => next.replace(quote, '')), depth + 1)));
    } else if (item.test(line) && depth < deepest) {
      views.push(list(take((next) => item.test(next) || next.startsWith('  ')), depth));
    } else if (startsTable()) {
      views.push(table(take((next) => next.includes('|'))));
    } else {
      at++;
      views.push(h('p', { dir: 'auto' }, inline([line, ...take((next) => next.trim() !== '' && !startsBlock())].join('\n'))));
    }
  }
  return views;
}

/** @param {string[]} lines @param {number} depth */
function list(lines, depth) {
  /** @type {string[][]} */
  const items = [];
  for (const line of lines) {
    if (item.test(line)) items.push([line.replace(item, '')]);
    else items[items.length - 1].push(line.slice(2));
  }
  const start = item.exec(lines[0])?.[1];
  return h(start ? 'ol' : 'ul', { start }, items.map((own) => h('li', {}, blocks(own, depth + 1))));
}

/** @param {string[]} lines */
function table([head, alignments, ...rows]) {
  /** @param {string} line */
  const cells = (line) => line.trim().replace(/^\||\|$/g, '').split(/(?<!\\)\|/).map((cell) => cell.trim());
  const classes = cells(alignments).map((dashes) => dashes.endsWith('-:') ? 'number' : undefined);
  /** @param {string} tag @param {string} line */
  const row = (tag, line) => h('tr', {}, cells(line).map((cell, i) => h(tag, { class: classes[i] }, inline(cell))));
  return h('div', { class: 'scrolls', tabindex: 0 }, h('table', {}, row('th', head), rows.map((line) => row('td', line))));
}

/** @param {string} text @returns {Child} */
export function inline(text) {
  /** @type {Child[]} */
  const views = [];
  let at = 0;
  for (const match of text.matchAll(span)) {
    views.push(prose(text.slice(at, match.index)), spanOf(match.groups ?? {}) ?? prose(match[0]));
    at = match.index + match[0].length;
  }
  return [...views, prose(text.slice(at))];
}

/** @param {Record<string, string | undefined>} groups @returns {Child} */
function spanOf({ escaped, wide, code = wide, strong, em, name, path, label, target, url = target }) {
  if (code) return h('code', {}, exact(code));
  if (strong) return h('strong', {}, inline(strong));
  if (em) return h('em', {}, inline(em));
  // Nobody could follow a link to a file in the workspace, so the file is named.
  if (name && path) return [inline(name), ' (', h('code', {}, exact(path)), ')'];
  if (!url || !URL.canParse(url)) return escaped;
  const { href, host } = new URL(url);
  // The label is the agent's word, so the host that the link really leads to stands beside it.
  return [h('a', { href, target: '_blank', rel: 'noopener noreferrer' }, label ? prose(label) : href), label && ` (${host})`];
}
