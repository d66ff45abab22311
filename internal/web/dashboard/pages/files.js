// The folders and files of an agent's workspace and of its tasks.

import { usePaged } from '../data/paged.js';
import { get } from '../data/session.js';
import { icon } from '../lib/icons.js';
import { toFile, toFolder } from '../lib/links.js';
import { exact } from '../lib/text.js';
import { h, useLayoutEffect, useMemo, useRef, useState } from '../lib/ui.js';
import { readButton } from '../parts/act.js';
import { empty, facts, pending, when } from '../parts/bits.js';
import { crumbs } from '../parts/crumbs.js';
import { Download, fileSize, Picture, workspaceFile } from '../parts/file.js';
import { CodeLine, Marked } from '../parts/tokens.js';
/** @import { PageProps } from '../pages.js' */
/** @import { Line } from '../parts/tokens.js' */

/** @typedef {{ name: string, kind: 'folder' | 'file' | 'link' | 'special', size: number, modified?: string, refused?: string }} FolderEntry */
/** @typedef {{ items: FolderEntry[], more: boolean, count: number, next?: string }} FolderPage */
/** @typedef {{ kind: 'text' | 'picture' | 'binary', size: number, lines: Line[], line_count: number, cut: boolean }} FilePage */
/** @typedef {{ agent: string, path: string, reloads: number }} Place */

const tasksFolder = '.tasks';

/** @param {PageProps} props */
export function FilesPage({ params: { name: agent }, query, shared }) {
  const isFile = query.has('path');
  const steps = (query.get('path') ?? query.get('folder') ?? '').split('/').filter(Boolean);
  const path = steps.join('/');
  const [reloads, setReloads] = useState(0);
  const tasks = shared.agents.find(({ name }) => name === agent)?.tasks ?? [];
  const task = steps[0] === tasksFolder && tasks.includes(steps[1]) ? steps[1] : '';

  // The link that was followed is gone, so the reader goes on from the path.
  const trail = useRef(/** @type {HTMLElement | null} */ (null));
  const lastPath = useRef(path);
  useLayoutEffect(() => {
    if (lastPath.current === path) return;
    lastPath.current = path;
    scrollTo(0, 0);
    trail.current?.focus({ preventScroll: true });
  }, [path]);

  /** @param {string} name of a task, or '' */
  const tab = (name) => h('a', { key: name, href: toFolder(agent, name && `${tasksFolder}/${name}`), 'aria-current': name === task || undefined },
    h('span', { class: 'line' }, name ? `Task ${name}` : 'Workspace'));
  const folders = ['workspace', ...steps].map((step, i) => h('li', {}, i === steps.length
    ? h('strong', { 'aria-current': 'page' }, h('bdi', {}, exact(step)))
    : h('a', { href: toFolder(agent, steps.slice(0, i).join('/')) }, h('bdi', {}, exact(step)))));

  return [
    h('header', {}, crumbs(agent, 'Files'), h('h1', {}, `Files of ${agent}`)),
    tasks.length > 0 && h('nav', { class: 'chips', 'aria-label': 'Workspace and tasks' }, ['', ...tasks].map(tab)),
    h('section', { class: 'files', 'aria-label': isFile ? 'File' : 'Folder' },
      h('div', { class: 'place' },
        h('nav', { class: 'trail', 'aria-label': 'Path', tabindex: -1, ref: trail }, h('ol', {}, folders)),
        h('div', { class: 'buttons' },
          h('button', { type: 'button', class: 'button quiet', onClick: () => setReloads(Date.now()) }, 'Reload'),
          isFile && h(Download, { url: workspaceFile(agent, path), name: steps.at(-1) ?? '' }))),
      h(isFile ? File : Folder, { key: `${path} ${reloads}`, agent, path, reloads })),
  ];
}

/** @param {Place} props */
function Folder({ agent, path, reloads }) {
  const { data, error } = usePaged(`folder ${agent} ${reloads} ${path}`,
    (/** @type {FolderPage[]} */ before) => get(`/agents/${agent}/files`, { path, after: before.at(-1)?.next ?? '' }));
  if (!data) return pending(error);
  const entries = data.pages.flatMap((page) => page.items);
  if (entries.length === 0) return empty('folder', 'This folder is empty', 'What the agent writes here shows after a reload.');

  /** @param {FolderEntry} entry */
  function row({ name, kind, size, modified, refused }) {
    const content = [
      icon(refused ? 'ban' : kind === 'folder' ? 'folder' : 'file'),
      h('span', { class: 'grow' }, h('bdi', {}, exact(name), kind === 'folder' && '/'), refused && h('span', { class: 'small' }, h(Marked, { text: refused }))),
      kind === 'file' && h('span', { class: 'small number' }, fileSize(size)),
      h('span', { class: 'small number modified' }, modified && when(modified)),
    ];
    const href = (kind === 'folder' ? toFolder : toFile)(agent, path ? `${path}/${name}` : name);
    return h('li', {}, refused ? h('div', { class: 'row refused' }, content) : h('a', { class: `row is-${kind}`, href }, content));
  }
  return [
    h('ul', { class: 'card rows' }, entries.map(row)),
    data.last.more && readButton(data, 'quiet wide', data.loadNext, `Show more (${entries.length.toLocaleString('en')} of ${data.last.count.toLocaleString('en')} shown)`),
  ];
}

/** @param {FilePage[]} pages */
const linesIn = (pages) => pages.reduce((sum, page) => sum + page.lines.length, 0);

/** @param {Place} props */
function File({ agent, path, reloads }) {
  const { data, error } = usePaged(`file ${agent} ${reloads} ${path}`,
    (/** @type {FilePage[]} */ before) => get(`/agents/${agent}/file`, { path, from: linesIn(before) + 1 }));
  if (!data) return pending(error);
  const { pages, last } = data;
  const { kind, size, line_count: count } = pages[0];
  if (kind === 'binary') return empty('file', 'This file cannot be shown here', `It has ${fileSize(size)}. Download it to open it.`);
  if (kind === 'picture') return [facts(fileSize(size)), h('div', { class: 'card pictured' }, h(Picture, { url: workspaceFile(agent, path), name: path }))];
  if (count === 0) return empty('file', 'This file is empty', 'It has no text.');
  return [
    facts(`${count.toLocaleString('en')} line${count === 1 ? '' : 's'}`, fileSize(size),
      pages.some((page) => page.cut) && 'Very long lines are shortened. The download is whole.',
      last.size !== size && 'The file has changed meanwhile. Reload it.'),
    h('div', { class: 'card source', style: { '--digits': String(count).length } },
      pages.map((page, i) => h(Lines, { key: i, lines: page.lines, first: linesIn(pages.slice(0, i)) + 1 }))),
    linesIn(pages) < last.line_count && readButton(data, 'quiet wide', data.loadNext, 'Show more lines'),
  ];
}

/** @param {{ lines: Line[], first: number }} props */
function Lines({ lines, first }) {
  return useMemo(() => lines.map((tokens, i) => h('code', { 'data-line': first + i }, h('span', {}, h(CodeLine, { tokens })))), [lines, first]);
}
