// Small pieces that several pages use.

import { h, Store, useStore } from '../lib/ui.js';
import { dateAndTime, relative } from '../lib/format.js';
import { icon } from '../lib/icons.js';
import { Marked } from './tokens.js';
/** @import { Agent } from '../data/types.js' */
/** @import { Child } from '../lib/ui.js' */
/** @import { IconName } from '../lib/icons.js' */

/** Each state has a word and a shape beside its colour. @type {Record<string, [string, string, IconName]>} */
const states = {
  idle: ['Idle', 'plain', 'check'],
  working: ['Working', 'busy', 'spinner'],
  asking: ['Needs you', 'warn', 'ask'],
  over_budget: ['Over budget', 'bad', 'ban'],
  waiting: ['Waiting', 'plain', 'clock'],
  queued: ['Waiting', 'plain', 'clock'],
  running: ['Running', 'busy', 'spinner'],
  offered: ['Offered', 'warn', 'ask'],
  answered: ['Answered', 'good', 'check'],
  failed: ['Failed', 'bad', 'cross'],
  refused: ['Refused', 'bad', 'ban'],
  cancelled: ['Stopped', 'plain', 'stop'],
};

/** An agent's state, in which a budget counts unless it is at work. @param {Agent} agent */
export const stateOf = ({ state, over_budget }) => (over_budget && ['idle', 'waiting'].includes(state) ? 'over_budget' : state);

/** @param {string} state of an agent or a message */
export function badge(state) {
  const [word, tone, shape] = states[state];
  return h('span', { class: `badge ${tone}` }, icon(shape), word);
}

/** A badge with no room for its word. @param {string} state */
export function mark(state) {
  const [word, tone, shape] = states[state];
  return h('span', { class: `mark ${tone}`, role: 'img', 'aria-label': word, title: word }, icon(shape));
}

/** @param {string} name */
export function avatar(name) {
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
  return h('span', { class: 'avatar', style: { '--hue': hue }, 'aria-hidden': true }, name[0]);
}

const clock = new Store(0);
setInterval(() => document.hidden || clock.set(Date.now()), 1000);

/** @param {{ read: () => Child }} props */
function Ticking({ read }) {
  useStore(clock);
  return read();
}

/** Something that depends on the time, drawn again every second. @param {() => Child} read */
export const ticking = (read) => h(Ticking, { read });

/** @param {string} time */
export const when = (time) => h('time', { datetime: time, title: dateAndTime(time) }, ticking(() => relative(time)));

/** Small print with dots between the items. @param {Child[]} items */
export const facts = (...items) => h('p', { class: 'facts' }, items.map((item) => item && h('span', {}, item)));

/** @param {string} title @param {Child} aside @param {Child[]} content */
export function section(title, aside, ...content) {
  return h('section', { 'aria-label': title }, h('header', {}, h('h2', {}, title), aside), content);
}

/** @param {[label: string, value: Child][]} figures */
export function tiles(figures) {
  return h('dl', { class: 'tiles' }, figures.map(([label, value]) => h('div', { class: 'card' }, h('dt', {}, label), h('dd', {}, value))));
}

/** @param {IconName} shape @param {string} title @param {string} advice may hold `code` */
export function empty(shape, title, advice) {
  return h('div', { class: 'empty' }, icon(shape), h('strong', {}, title), h('p', {}, h(Marked, { text: advice })));
}

/** Stands in for data that has not come. @param {Error} [error] */
export const pending = (error) => (error ? empty('alert', 'This cannot be shown', error.message) : h('p', { class: 'small pending' }, 'Loading…'));

/** @param {string} title @param {string} detail both may hold `code` @param {IconName} [shape] */
export const notice = (title, detail, shape = 'alert') => h('div', { class: 'notice' }, icon(shape), h('p', {}, title && [h('strong', {}, h(Marked, { text: title })), ' '], h(Marked, { text: detail })));
