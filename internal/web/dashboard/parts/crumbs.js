// The way back from a page to its agent.

import { icon } from '../lib/icons.js';
import { toAgent } from '../lib/links.js';
import { h } from '../lib/ui.js';

/** @param {string} agent @param {import('../lib/ui.js').Child} place */
export const crumbs = (agent, place) => h('nav', { class: 'crumbs', 'aria-label': 'Where this is' },
  h('a', { href: toAgent(agent) }, agent), icon('next'), place);
