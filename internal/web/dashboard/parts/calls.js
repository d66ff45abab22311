// A turn's tool calls and refusals. A call's input and result are loaded when it is opened.

import { useData } from '../data/live.js';
import { get } from '../data/session.js';
import { counted, duration } from '../lib/format.js';
import { icon } from '../lib/icons.js';
import { exact, prose } from '../lib/text.js';
import { h, useMemo, useState } from '../lib/ui.js';
import { pending } from './bits.js';
/** @import { Call, Item } from '../data/record.js' */
/** @import { IconName } from '../lib/icons.js' */

/** By an action's kind or its tool. @type {Map<string, IconName>} */
export const shapes = new Map([
  ['host', 'globe'], ['request', 'globe'], ['push', 'push'], ['Bash', 'terminal'], ['Read', 'file'], ['Write', 'pen'], ['Edit', 'pen'],
  ['Glob', 'search'], ['Grep', 'search'], ['WebFetch', 'globe'], ['WebSearch', 'search'], ['AskUserQuestion', 'ask'], ['Agent', 'agents'],
]);

/** @type {Record<string, [word: string, tone: string, shape: IconName] | undefined>} */
const endings = {
  running: ['Running', 'busy', 'spinner'], failed: ['Failed', 'bad', 'cross'], refused: ['Refused', 'bad', 'ban'], unfinished: ['Unfinished', 'warn', 'stop'],
};

/** @param {Item} item */
const endingOf = ({ kind, status = 'done' }) => endings[kind === 'refused' ? kind : status];

/** So many of the latest calls show unasked, and so many of the latest that did not simply succeed. */
const mostUnfolded = 4;

/** Calls with no words between them. @param {{ message: number, items: Item[] }} props */
export function Calls({ message, items }) {
  const [showsAll, setShowsAll] = useState(false);
  // A call that was once opened stays in the list as others follow.
  const [opened, setOpened] = useState(/** @type {Item['step'][]} */ ([]));
  const unfolded = new Set([...items.slice(-mostUnfolded), ...items.filter(endingOf).slice(-mostUnfolded), ...items.filter(({ step }) => opened.includes(step))]);
  const failed = items.filter(({ status }) => status === 'failed').length;
  return h('div', { class: 'calls' },
    unfolded.size < items.length && h('button', { type: 'button', class: 'button quiet', 'aria-expanded': showsAll, onClick: () => setShowsAll(!showsAll) },
      icon('next'), counted(items.length, 'step'), failed > 0 && `, ${failed} failed`, !showsAll && ` (${items.length - unfolded.size} not shown)`),
    h('ol', {}, underParents(items).filter((item) => showsAll || unfolded.has(item)).map((item) =>
      h('li', { key: item.step, class: item.parent ? 'call nested' : 'call' },
        h(CallRow, { message, item, onOpen: () => setOpened((steps) => [...steps, item.step]) })))));
}

/** Sub-agents that work side by side each get their own calls after them. @param {Item[]} items */
function underParents(items) {
  const steps = new Set(items.map(({ step }) => step));
  /** @param {number} [parent] @returns {Item[]} */
  const below = (parent) => items.filter((item) => (steps.has(item.parent) ? item.parent : undefined) === parent).flatMap((item) => [item, ...below(item.step)]);
  return below();
}

/** @param {{ message: number, item: Item, onOpen: () => void }} props */
function CallRow({ message, item, onOpen }) {
  const [isOpen, setOpen] = useState(false);
  const { summary = '', duration_ms: ms = 0 } = item;
  const [, tool, subject = summary] = /^([\w.-]+)(?:: |$)(.*)/s.exec(summary) ?? [];
  const [word, tone = 'plain', shape = shapes.get(tool) ?? 'tool'] = endingOf(item) ?? [];
  const line = [
    h('span', { class: `shape ${tone}` }, icon(shape)),
    h('span', { class: 'line grow' }, item.parent && h('span', { class: 'small' }, 'Sub-agent '), tool && [h('strong', {}, tool), ' '], h('code', {}, exact(subject))),
    word ? h('strong', { class: `ending ${tone}` }, word) : ms >= 1000 && h('span', { class: 'small number' }, duration(ms)),
  ];
  if (!item.status) return h('p', { class: 'bare' }, line); // An older version kept no more.
  const onToggle = (/** @type {{ currentTarget: HTMLDetailsElement }} */ { currentTarget: { open } }) => {
    setOpen(open);
    if (open) onOpen();
  };
  return h('details', { onToggle }, h('summary', {}, line), isOpen && h(CallDetail, { message, item }));
}

/** @param {{ message: number, item: Item }} props */
function CallDetail({ message, item: { step, status, kind } }) {
  const { data, error } = useData(`call ${message} ${step} ${status}`,
    async (/** @type {Call | undefined} */ previous) => previous ?? /** @type {Promise<Call>} */ (get(`/messages/${message}/record/${step}`)), { keep: true });
  /** @param {string} label @param {string} text */
  const field = (label, text) => h('div', {}, h('dt', {}, prose(label)), h('dd', {}, h('pre', { tabindex: 0 }, h('code', {}, exact(text)))));
  return useMemo(() => (data ? h('div', { class: 'whole' },
    h('dl', {},
      data.input.map(({ name, text }) => field(name, text)),
      data.result && field(kind === 'refused' ? 'Reason' : status === 'failed' ? 'Error' : 'Result', data.result)),
    [
      data.input_cut && 'The input was too long to keep whole.',
      data.result_cut && 'The result was too long to keep whole.',
      data.withheld && 'What may be from a file of secrets was not kept.',
      status === 'unfinished' && 'The run ended before this had a result.',
      status === 'done' && !data.result && !data.result_cut && !data.withheld && 'It gave no output.',
    ].map((note) => note && h('p', { class: 'small' }, note))) : pending(error)), [data, error, status]);
}
