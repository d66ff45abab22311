// What stands around every page: the navigation, and the notices that concern all of DisClaw.

import { logOut } from '../data/session.js';
import { health } from '../data/shared.js';
import { h } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { toAgent } from '../lib/links.js';
import { inline } from '../lib/markdown.js';
import { act, failureNotice } from './act.js';
import { avatar, mark } from './bits.js';
import { themeButton } from './theme.js';
/** @import { Shared } from '../data/shared.js' */
/** @import { Stuck } from '../data/types.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { IconName } from '../lib/icons.js' */

const maxStuck = 3;

export const logo = () => h('img', { class: 'logo', src: '/dashboard/logo.svg', alt: '' });

/** @param {{ shared?: Shared, online: boolean, path: string, content: Child, stale: string }} state where stale says why content is old */
export function shell({ shared, online, path, content, stale }) {
  /** @param {string} href @param {Child[]} label */
  const link = (href, ...label) => h('a', { key: href, href, 'aria-current': href === `#${path}` && 'page' }, label);
  /** @param {string} href @param {IconName} shape @param {string} name @param {number} [count] */
  const tab = (href, shape, name, count) => link(href, icon(shape), name, !!count && h('span', { class: 'count' }, count));

  return h('div', { key: 'shell', class: online ? 'shell' : 'shell offline' },
    h('header', { class: 'side' },
      h('a', { class: 'brand', href: '#/' }, logo(), 'DisClaw'),
      h('nav', { class: 'tabs', 'aria-label': 'Pages' },
        tab('#/', 'activity', 'Overview', shared?.questions.length), tab('#/agents', 'agents', 'Agents'), tab('#/usage', 'chart', 'Usage')),
      h('nav', { class: 'roster', 'aria-label': 'Agents' }, shared?.agents.map(({ name, state }) =>
        link(toAgent(name), avatar(name), h('span', { class: 'line' }, name), state !== 'idle' && mark(state)))),
      h('div', { class: 'tools' },
        h('span', { class: 'connection', role: 'status' }, online ? 'Live' : 'Offline'),
        themeButton(),
        h('button', { class: 'button quiet square', 'aria-label': 'Log out', title: 'Log out', onclick: () => act('session', logOut) }, icon('leave')))),
    h('main', { tabindex: -1 },
      h('div', { class: 'notices', role: 'status' }, notices(shared, online, stale)),
      h('div', { key: path, class: 'page' }, content)),
    failureNotice());
}

/** @param {Shared | undefined} shared @param {boolean} online @param {string} stale */
function notices(shared, online, stale) {
  if (!online) return notice('DisClaw does not answer.', 'What you see may be out of date. This page reconnects by itself.');
  const stuck = shared?.stuck ?? [];
  return [
    stale && notice('This page could not be updated.', stale),
    stuck.slice(0, maxStuck).map(stuckNotice),
    stuck.length > maxStuck && h('details', {}, h('summary', {}, `${stuck.length - maxStuck} more`), stuck.slice(maxStuck).map(stuckNotice)),
    health?.discord === false && !stuck.some(({ kind }) => kind === 'connection') &&
      notice('Discord is out of reach.', 'Agents go on working, and their answers are posted when it is back.'),
    // Once a message has met the outage, the pause tells of it.
    health?.docker === false && !stuck.some(({ why }) => why.includes('Docker')) && notice('Docker is out of reach.', 'No agent can start until it is back.'),
  ];
}

/** @param {Stuck} stuck */
const stuckNotice = ({ what, why, agent, ends_by_itself }) =>
  notice(`${ends_by_itself ? 'Waiting' : 'Stuck'}: ${what}${agent && !what.includes(agent) ? ` (${agent})` : ''}.`, why, ends_by_itself ? 'clock' : 'alert');

/** @param {string} title @param {string} detail both in Markdown @param {IconName} [shape] */
const notice = (title, detail, shape = 'alert') => h('div', { class: 'notice' }, icon(shape), h('p', {}, h('strong', {}, inline(title)), ' ', inline(detail)));
