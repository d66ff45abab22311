// All agents and how they stand.

import { h } from '../lib/ui.js';
import { counted, dollars } from '../lib/format.js';
import { toAgent } from '../lib/links.js';
import { exact, prose } from '../lib/text.js';
import { avatar, badge, empty, facts, stateOf, when } from '../parts/bits.js';
import { Marked } from '../parts/tokens.js';
/** @import { Agent } from '../data/types.js' */
/** @import { PageProps } from '../pages.js' */

export const noAgents = () => empty('agents', 'No agents yet', 'Type `/new-agent` in Discord, or run `disclaw agent new NAME`.');

/** @param {Agent} agent */
export const makeUp = (agent) => facts(agent.profile, agent.model, agent.private && 'private', !agent.channel_id && 'no channel');

/** @param {PageProps} props */
export function AgentsPage({ shared: { agents } }) {
  return [h('h1', {}, 'Agents'), agents.length === 0 ? noAgents() : h('div', { class: 'agents' }, agents.map(card))];
}

/** @param {Agent} agent */
function card(agent) {
  const { name, role, doing, waiting_for, over_budget, last_used, queued, running_count, tasks, today } = agent;
  const held = waiting_for || over_budget;
  const status = running_count > 1 ? `Working on ${running_count} messages`
    : doing ? exact(doing) : held ? h(Marked, { text: held }) : last_used ? ['Last used ', when(last_used)] : 'Not used yet';
  return h('a', { key: name, class: 'card agent', href: toAgent(name) },
    h('header', {}, avatar(name), h('h2', { class: 'line' }, name), badge(stateOf(agent)), makeUp(agent)),
    role && h('p', { class: 'role', dir: 'auto' }, prose(role)),
    h('footer', {},
      h('p', { class: doing ? 'line' : undefined }, status),
      facts(`${counted(today.runs, 'run')} today`, dollars(today.usd), tasks && counted(tasks.length, 'open task'), queued > 0 && `${queued} waiting`)));
}
