// What stands around every page: the navigation, and the notices that concern all of DisClaw.

import { staleness } from '../data/live.js';
import { logOut } from '../data/session.js';
import { health } from '../data/shared.js';
import { h, useStore } from '../lib/ui.js';
import { icon } from '../lib/icons.js';
import { toAgent } from '../lib/links.js';
import { pages } from '../pages.js';
import { act } from './act.js';
import { avatar, mark, notice, stateOf } from './bits.js';
import { LoggedInAs } from './person.js';
import { ThemeButton } from './theme.js';
import { Toast } from './toast.js';
/** @import { Shared } from '../data/shared.js' */
/** @import { Stuck } from '../data/types.js' */
/** @import { Child } from '../lib/ui.js' */
/** @import { IconName } from '../lib/icons.js' */

const maxStuck = 3;

export const logo = () => h('img', { class: 'logo', src: '/dashboard/logo.svg', alt: '' });

/** @param {{ shared?: Shared, online: boolean, path: string, children?: Child }} props */
export function Frame({ shared, online, path, children }) {
  /** @param {string} href @param {Child[]} label */
  const link = (href, ...label) => h('a', { key: href, href, 'aria-current': href === `#${path}` ? 'page' : `#${path}`.startsWith(`${href}/`) || undefined }, label);
  /** @param {string} href @param {IconName} shape @param {string} name @param {number} [count] */
  const tab = (href, shape, name, count) => link(href, icon(shape), name, !!count && h('span', { class: 'count' }, count));

  return h('div', { class: online ? 'shell' : 'shell offline' },
    h('header', { class: 'side' },
      h('button', { class: 'button skip', onClick: () => document.querySelector('main')?.focus() }, 'Skip to content'),
      h('a', { class: 'brand', href: '#/' }, logo(), 'DisClaw'),
      h('nav', { class: 'tabs', 'aria-label': 'Pages' },
        pages.map((page) => page.tab && tab(`#${page.path}`, page.tab, page.title, page.path === '/' ? shared?.questions.length : 0))),
      h('nav', { class: 'roster', 'aria-label': 'Agents' }, shared?.agents.map((agent) =>
        link(toAgent(agent.name), avatar(agent.name), h('span', { class: 'line' }, agent.name), stateOf(agent) !== 'idle' && mark(stateOf(agent))))),
      h(LoggedInAs, {}),
      h('div', { class: 'tools' },
        h('span', { class: 'connection', role: 'status' }, online ? 'Live' : 'Offline'),
        h(ThemeButton, {}),
        h('button', { class: 'button quiet square', 'aria-label': 'Log out', title: 'Log out', onClick: () => act('session', logOut) }, icon('leave')))),
    h('main', { tabindex: -1 },
      h('div', { class: 'notices', role: 'status' }, h(Notices, { shared, online })),
      h('div', { key: path, class: 'page' }, children)),
    h(Toast, {}));
}

/** @param {{ shared?: Shared, online: boolean }} props */
function Notices({ shared, online }) {
  const stale = useStore(staleness);
  const reach = useStore(health);
  if (!online) return notice('DisClaw does not answer.', 'What you see may be out of date. This page reconnects by itself.');
  const stuck = shared?.stuck ?? [];
  const runtime = reach?.runtime ?? 'Docker';
  return [
    stale && notice('This page could not be updated.', stale),
    stuck.slice(0, maxStuck).map(stuckNotice),
    stuck.length > maxStuck && h('details', {}, h('summary', {}, `${stuck.length - maxStuck} more`), stuck.slice(maxStuck).map(stuckNotice)),
    reach?.discord === false && !stuck.some(({ kind }) => kind === 'connection') &&
      notice('Discord is out of reach.', 'Agents go on working, and their answers are posted when it is back.'),
    // Once a message has met the outage, the pause tells of it.
    reach?.docker === false && !stuck.some(({ why }) => why.includes(runtime)) && notice(`${runtime} is out of reach.`, 'No agent can start until it is back.'),
  ];
}

/** @param {Stuck} stuck */
const stuckNotice = ({ what, why, agent, ends_by_itself }) =>
  notice(`${ends_by_itself ? 'Waiting' : 'Stuck'}: ${what}${agent && !what.includes(agent) ? ` (${agent})` : ''}.`, why, ends_by_itself ? 'clock' : 'alert');
