// One agent, with its conversations.

import { isFinished, useFeed } from '../data/feed.js';
import { h, useRef } from '../lib/ui.js';
import { counted, dollars } from '../lib/format.js';
import { toAgent, toFolder, toUsage } from '../lib/links.js';
import { prose } from '../lib/text.js';
import { olderButton } from '../parts/act.js';
import { avatar, badge, empty, pending, section, stateOf, when } from '../parts/bits.js';
import { Composer } from '../parts/composer.js';
import { detailsLink, exchange, placeOf } from '../parts/entry.js';
import { questions } from '../parts/questions.js';
import { Tasks } from '../parts/tasks.js';
import { makeUp } from './agents.js';
/** @import { Shared } from '../data/shared.js' */
/** @import { Entry } from '../data/types.js' */
/** @import { PageProps } from '../pages.js' */

/** @param {PageProps} props */
export function AgentPage({ params: { name }, query, shared }) {
  const { data: conversations, error } = useFeed(`/agents/${name}/conversations`, { limit: 8 }, (entry) => entry.conversation);
  // Chosen once, so that a message elsewhere does not take the reader away.
  const first = useRef(/** @type {string | undefined} */ (undefined));
  if (!conversations) return pending(error);
  first.current ??= conversations.entries[0]?.conversation;
  const conversation = query.get('conversation') ?? first.current;

  /** @param {Entry} newest */
  const tab = (newest) => h('a', {
    key: newest.conversation, href: toAgent(name, newest.conversation), 'aria-current': newest.conversation === conversation || undefined,
  }, h('span', { class: 'line' }, placeOf(newest)), h('span', { class: 'small' }, when(newest.sent_at)));

  const running = conversations.entries.some((newest) => newest.conversation === conversation && !isFinished(newest));
  const agent = shared.agents.find((candidate) => candidate.name === name);
  return agent && [
    h('header', { class: 'title' },
      avatar(name), h('div', { class: 'grow' }, h('h1', {}, name), makeUp(agent)), badge(stateOf(agent)),
      h('a', { class: 'button', href: toFolder(name) }, 'Files'),
      agent.role && h('p', { class: 'role', dir: 'auto' }, prose(agent.role))),
    questions(shared.questions, (question) => question.agent === name),
    h(Tasks, { agent: name }),
    section('Conversations',
      h('a', { class: 'small', href: toUsage({ agent: name }) }, `${counted(agent.today.runs, 'run')} and ${dollars(agent.today.usd)} today`),
      conversations.entries.length > 0 && h('nav', { class: 'conversations chips', 'aria-label': 'Conversations' },
        conversations.entries.map(tab), olderButton(conversations)),
      h(Composer, { agent: name, conversation: conversation ?? agent.channel_id, running }),
      conversation === undefined ? noMessages(name) : h(Conversation, { agent: name, conversation, shared })),
  ];
}

/** @param {string} agent */
const noMessages = (agent) => empty('chat', 'No messages yet', `Write above or in the agent’s channel, or run \`disclaw ask ${agent} "Hello"\`.`);

/** @param {{ agent: string, conversation: string, shared: Shared }} props */
function Conversation({ agent, conversation, shared }) {
  const { data: messages, error } = useFeed('/messages', { agent, conversation });
  if (!messages) return pending(error);
  if (messages.entries.length === 0) return noMessages(agent);
  return [h('div', { class: 'exchanges' }, messages.entries.map((entry) => exchange(entry, shared, detailsLink(entry)))), olderButton(messages)];
}
